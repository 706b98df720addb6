#pragma once

#include "base/reporter.h"

#include <array>
#include <unordered_map>

namespace tracefin::record {

struct SchedChange {
    enum Kind : uint8_t { Woken, Runs, Preempted, Blocks, Sleeps, TimerSet, TimerFires, TimerDone, Measured };

    Duration time{};
    int pid = 0;
    Kind kind = Woken;
    std::array<char, 16> comm{}; // for Runs, and the tracer for Measured
    uint32_t cpu = 0;
    int64_t timer = 0;
    // On the timer's own clock, when it is due with all its slack, or when it fires. Or the length measured.
    Duration value{};
};

// Finds the first time that a task waited longer than a threshold: runnable after a wake-up or a
// preemption, or, for a task that was asked for by name, in an uninterruptible wait. Kernel threads wait
// that way all day, which is why it does not count for every task. A wait that a timer ends counts from when
// the timer was due. Where no task was asked for, a late timer is a delay by itself.
//
// A wait may start on one CPU and end on another, and the CPUs are read in turn. But whatever happened before
// an event of one round has been read by the end of the next, so changes are held back for that long.
class DelayDetector {
public:
    // `tasks` are pids, names or globs; none means all. `isExempt` can excuse a task that was delayed.
    DelayDetector(Duration threshold, Strings tasks, bool (*isExempt)(int pid));

    void add(const SchedChange& change) { m_pending.push_back(change); }
    // Events are missing before `time`, so a wait that seems to have begun by then may have ended unseen.
    void distrustUntil(Duration time) { m_trustedFrom = std::max(m_trustedFrom, time); }
    std::optional<Delay> endRound();

private:
    std::optional<Delay> apply(const SchedChange& change);
    std::optional<Delay> fireTimer(const SchedChange& change);
    std::optional<Delay> judge(const SchedChange& run, Duration since) const;

    Duration m_threshold;
    Strings m_tasks;
    bool (*m_isExempt)(int pid);
    std::vector<SchedChange> m_pending;
    Duration m_settledUntil = Duration::min();
    Duration m_trustedFrom = Duration::min();
    std::unordered_map<int, Duration> m_waitingSince;
    struct Timer {
        Duration setAt;
        Duration expires;
    };
    std::unordered_map<int64_t, Timer> m_timers;
    // By CPU, how late the timer is whose function is running.
    std::unordered_map<uint32_t, Duration> m_lateness;
};

} // namespace tracefin::record
