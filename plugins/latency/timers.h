#pragma once

// What the high-resolution timers tell: when a task was due, and when a CPU did not take its interrupts.
//
// A timer is late by the `now` of its hrtimer_expire_entry, less the `expires` of its hrtimer_start. Both are
// on the timer's own clock, so the difference holds on any trace clock. `expires` is the end of the timer's
// slack, which is no lateness.

#include "model/base/progress.h"
#include "model/store/trace.h"

namespace tracefin::latency {

struct TimerWakeup {
    Timestamp time;
    /// The same as `time` if the timer's start is not in the trace.
    Timestamp due;
    Cpu cpu{};
    /// The woken task had started the timer itself.
    bool isOwn = false;
};

struct Timers {
    /// Reads all timer events of the trace. Throws Cancelled.
    static Timers of(const Trace& trace, Progress& progress);

    bool areRecorded = false;
    Duration worstLateness{};
    /// These three are in time order.
    std::unordered_map<Pid, std::vector<TimerWakeup>> wakeups;
    /// From start to cancel: the timeouts of waits that something else ended first.
    std::unordered_map<Pid, std::vector<TimeRange>> timeouts;
    /// The stretches in which a timer interrupt was overdue. Those of all CPUs stand under the empty key.
    std::map<std::optional<Cpu>, std::vector<TimeRange>> overdue;

    /// The timer that ended a sleep, or null.
    const TimerWakeup* wakeupOf(Pid pid, TimeRange sleep) const;
    bool hasTimeout(Pid pid, TimeRange sleep) const;
    /// Those that overlap `range`, whole.
    std::span<const TimeRange> overdueIn(std::optional<Cpu> cpu, TimeRange range) const;
};

} // namespace tracefin::latency
