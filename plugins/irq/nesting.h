#pragma once

#include "plugins/irq/interrupts.h"

namespace tracefin::irq {

/// Pairs one CPU's entries and exits into nested spans. One without its partner is dropped.
class Nesting {
public:
    Nesting(Interrupts& interrupts, Cpu cpu) : m_interrupts(interrupts), m_cpu(cpu) {}

    /// `key` is what the exit will carry too.
    void enter(Timestamp time, size_t source, int64_t key);
    void leave(Timestamp time, Kind kind, int64_t key);
    /// For handlers that are reported once, when they are over.
    void add(TimeRange range, size_t source);
    void raise(Timestamp time, size_t source);

    bool caresForSwitches() const { return !m_stack.empty() || m_suspended; }
    void switchTasks(Timestamp time, Pid previous, Pid next);
    void loseEvents();
    void seal();

private:
    struct Frame {
        Timestamp since;
        size_t source = 0;
        Kind kind = Kind::Irq;
        int64_t key = 0;
        Duration nested{};
    };

    Interrupts::OnCpu& tracks();
    void close(Timestamp time, bool suspended);

    Interrupts& m_interrupts;
    Cpu m_cpu;
    Interrupts::OnCpu* m_tracks = nullptr;
    std::vector<Frame> m_stack;
    /// The time of the last entry or exit.
    Timestamp m_latest = kDawn;
    std::optional<std::pair<Pid, Frame>> m_suspended;
    std::map<size_t, Timestamp> m_raised;
};

} // namespace tracefin::irq
