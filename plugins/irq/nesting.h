#pragma once

#include "plugins/irq/source_index.h"

namespace tracefin::irq {

/// Pairs one CPU's entries and exits into nested spans. One without its partner is dropped.
class alignas(64) Nesting {
public:
    Nesting(const Decoder& decoder, Sources& sources, Arena& arena)
        : m_layouts(decoder.layouts().data()),
          m_switchType(decoder.switchType() ? slot(*decoder.switchType()) : SIZE_MAX),
          m_sources(decoder, sources),
          m_arena(arena)
    {
    }

    void follow(std::span<const Event* const> events);
    /// Nothing if no handler ran.
    std::optional<Interrupts::OnCpu> finish();

private:
    struct Frame {
        Timestamp since;
        uint32_t source = 0;
        Kind kind = Kind::Irq;
        int64_t key = 0;
        Duration nested{};
    };

    Frame& top() { return m_stack[m_depth - 1]; }
    void followBatch(std::span<const Event* const> events);
    void followSwitches(std::span<const Event* const> events);
    bool followPair(const Event& first, const Event& second);
    void followOther(const Event& event);
    void enter(Timestamp time, Kind kind, int32_t key, uint32_t source);
    void leave(Timestamp time, Kind kind, int64_t key);
    void close(Timestamp time, bool suspended);
    void raise(Timestamp time, uint32_t source);
    void endRaise(Timestamp time, uint32_t source);
    void switchTasks(Timestamp time, Pid previous, Pid next);
    void loseEvents();

    const Layout* m_layouts;
    size_t m_switchType;
    SourceIndex m_sources;
    Arena& m_arena;
    Interrupts::OnCpu m_tracks;
    /// A handler is interrupted only by one of a higher level, so there are never more than four.
    std::array<Frame, 4> m_stack;
    size_t m_depth = 0;
    /// The time of the last entry or exit.
    Timestamp m_latest = kMinTime;
    std::optional<std::pair<Pid, Frame>> m_suspended;
    /// By source: since when a softirq has been waiting, or kMaxTime.
    std::vector<Timestamp> m_raised;
};

} // namespace tracefin::irq
