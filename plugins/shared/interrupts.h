#pragma once

#include "model/results/table.h"

namespace tracefin::irq {

/// In the order in which they can interrupt each other.
enum class Kind : uint8_t { Softirq, Irq, Vector, Ipi, Nmi };

struct Source {
    Kind kind = Kind::Irq;
    std::string name;
    /// The irq line or the softirq's vector.
    std::optional<int64_t> number;
    /// It runs the kernel's timers, so a task that it wakes had asked to sleep until then.
    bool isTimer = false;

    /// "irq 24 virtio0", "softirq TIMER", "interrupt local_timer"
    std::string label() const;
    Look look() const { return {kind == Kind::Softirq ? Ink::SoftIrq : Ink::HardIrq}; }
    auto operator<=>(const Source&) const = default;
};

/// Every handler that ran. The irq plugin shares this with others.
struct Interrupts {
    /// A span's label is twice its source's index, plus one if a switch suspended it, as PREEMPT_RT does to
    /// softirqs: it then goes on in a later span. Its detail is the time of the handlers nested in it.
    static size_t sourceOf(const Span& span) { return span.label / 2; }
    static bool isSuspended(const Span& span) { return span.label % 2 == 1; }

    struct OnCpu {
        std::array<SpanList, 4> byDepth;
        /// By source: a softirq's waits from raise to entry.
        std::map<size_t, SpanList> raises;
    };

    Arena arena;
    /// In no fixed order.
    std::vector<Source> sources;
    std::map<Cpu, OnCpu> cpus;

    /// The innermost softirq, or the innermost other handler, that was running then.
    const Source* sourceAt(Cpu cpu, Timestamp time, bool softirq) const;
};

/// One run of a handler. If it was suspended, `range` is its last part, and `total` leaves out the pauses.
struct Handling {
    size_t source = 0;
    Cpu cpu{};
    TimeRange range;
    Duration total{};
    Duration self{};
};

void forEachHandling(const Interrupts& interrupts, const Scope& scope,
                     const std::function<void(const Handling&)>& visit);

inline std::string laneId(Cpu cpu)
{
    return cpuLaneId(cpu) + "/irq";
}

} // namespace tracefin::irq
