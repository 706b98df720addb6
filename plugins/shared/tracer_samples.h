#pragma once

// What the kernel's latency tracers measured: timerlat, osnoise, hwlat, the irqsoff and wakeup family, and
// the preemptirq events. The plugin "tracers" shares this with the one that explains.

#include "plugins/shared/interrupts.h"

namespace tracefin::tracers {

/// One wake-up of a timerlat thread. Its latencies count from when the timer was due.
struct TimerlatCycle {
    enum Context : uint8_t { Irq, Thread, User };

    Timestamp due;
    /// By context; negative where the trace has no sample.
    std::array<Duration, 3> latencies{-1ns, -1ns, -1ns};
    /// When each sample was written.
    std::array<Timestamp, 3> times{};
    /// The timerlat thread, and whoever its timer interrupted.
    std::optional<Pid> pid;
    std::optional<Pid> interrupted;

    TimeRange range() const { return {due, due + std::ranges::max(latencies)}; }
};

/// A stretch in which the loop of osnoise or hwlat did not run.
struct NoiseGap {
    TimeRange range;
    Pid pid{};
    /// How many interrupts and threads the tracer saw in it. With none, it was the hardware.
    int64_t interferences = 0;
    /// The tracer gives its length, but not where in its period it lay.
    bool isPlaceUnknown = false;
};

/// What osnoise sums up for one period.
struct NoisePeriod {
    Timestamp end;
    Duration runtime{};
    Duration noise{};
    Duration longest{};
    Pid pid{};
    /// Hardware, NMIs, interrupts, softirqs and threads.
    std::array<int64_t, 5> counts{};
};

/// The one worst case that irqsoff, preemptoff, wakeup and their kin keep.
struct WorstCase {
    enum Kind : uint8_t { IrqsOff, PreemptOff, Wakeup };

    Kind kind = IrqsOff;
    std::string tracer;
    TimeRange range;
    Cpu cpu{};
    /// Who had the CPU, and who was woken, with its priority.
    Pid holder{};
    Pid woken{};
    int priority = 0;
    std::string began;
    std::string ended;
};

struct OnCpu {
    /// These three are in time order.
    std::vector<TimerlatCycle> cycles;
    std::vector<NoiseGap> gaps;
    std::vector<NoisePeriod> periods;
    /// The threads that made noise, labelled with their pid. The detail is the time of the interrupts on top.
    SpanList threadNoise;
    /// By WorstCase::Kind: sections with interrupts or preemption off, labelled with their pid.
    std::array<SpanList, 2> sections;
};

struct Samples {
    std::map<Cpu, OnCpu> cpus;
    /// The handlers that made noise. Its arena holds the other lists too.
    irq::Interrupts handlers;
    std::optional<WorstCase> worstCase;
};

} // namespace tracefin::tracers
