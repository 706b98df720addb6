#pragma once

#include "plugins/irq/notes.h"

namespace tracefin::irq {

/// Lists the sources in the order of their first use, which the decoder's numbers do not follow.
class SourceIndex {
public:
    SourceIndex(const Decoder& decoder, std::vector<Source>& sources) : m_decoder(decoder), m_sources(sources)
    {
    }

    uint32_t of(uint32_t id)
    {
        return id < m_indices.size() && m_indices[id] != kUnused ? m_indices[id] : add(id);
    }

private:
    static constexpr uint32_t kUnused = UINT32_MAX;

    uint32_t add(uint32_t id);

    const Decoder& m_decoder;
    std::vector<Source>& m_sources;
    std::vector<uint32_t> m_indices;
};

/// Pairs one CPU's entries and exits into nested spans. One without its partner is dropped.
class Nesting {
public:
    Nesting(Interrupts& interrupts, SourceIndex& sources, Cpu cpu)
        : m_interrupts(interrupts), m_sources(sources), m_cpu(cpu)
    {
    }

    /// Takes some notes, but none after the first of another stream, and returns how many.
    size_t follow(std::span<const Note> notes);
    void seal();

private:
    struct Frame {
        Timestamp since;
        uint32_t source = 0;
        Kind kind = Kind::Irq;
        int64_t key = 0;
        Duration nested{};
    };

    Interrupts::OnCpu& tracks();
    Frame& top() { return m_stack[m_depth - 1]; }
    void followSwitches(std::span<const Note> notes);
    void followOther(const Note& note);
    void enter(Timestamp time, Kind kind, Handler handler);
    void leave(Timestamp time, Kind kind, int64_t key);
    void close(Timestamp time, bool suspended);
    void raise(Timestamp time, uint32_t source);
    void endRaise(Timestamp time, uint32_t source);
    void switchTasks(Timestamp time, Pid previous, Pid next);
    void loseEvents();

    Interrupts& m_interrupts;
    SourceIndex& m_sources;
    Cpu m_cpu;
    Interrupts::OnCpu* m_tracks = nullptr;
    /// A handler is interrupted only by one of a higher level, so there are never more than four.
    std::array<Frame, 4> m_stack;
    size_t m_depth = 0;
    /// The time of the last entry or exit.
    Timestamp m_latest = kDawn;
    std::optional<std::pair<Pid, Frame>> m_suspended;
    /// By source: since when a softirq has been waiting, or kDusk.
    std::vector<Timestamp> m_raised;
};

} // namespace tracefin::irq
