#pragma once

// An episode is the stretch in which a task should have done its work: from when it was due, or woken, until
// it goes back to its usual wait. It may hold time running, runnable, blocked and asleep.
//
// Which sleeps are that usual wait follows from what drives the task. If timers do, a sleep that another task
// ends is a wait inside the cycle, as for a lock or an answer. If other tasks do, each interruptible sleep
// ends an episode, unless a futex call shows that it was for a lock. An uninterruptible sleep ends one only
// if it is the task's own timer that it waits for, and it has no other cycle.

#include "plugins/latency/cause_inputs.h"

namespace tracefin::latency {

/// A delay that one of the kernel's tracers has measured. It needs no scheduler events.
struct Measurement {
    enum Kind : uint8_t { Timerlat, Noise, IrqsOff, PreemptOff, Wakeup };

    Kind kind = Timerlat;
    Cpu cpu{};
    /// The waiting thread's, which the trace may not otherwise show.
    int priority = kDefaultPriority;
    /// Who had the CPU. They cover the episode.
    std::vector<Holder> holders;
    /// Of noise: the tracer saw no interrupt and no thread in it.
    bool isHardware = false;
    /// False if the tracer gave the length alone.
    bool isPlaced = true;
    /// Of a section, the functions in which it began and ended.
    std::string began;
    std::string ended;
};

struct Episode {
    TimeRange range;
    /// When the wake-up came, and when the task first ran. What precedes `woken` is the lateness of its
    /// timer.
    Timestamp woken;
    Timestamp started;
    Duration running{};
    /// In interruptible sleeps.
    Duration asleep{};
    /// Its longest wait. A late timer and the wait for a CPU after it count as one.
    TimeRange delay;
    /// The trace shows its start and its end.
    bool isWhole = true;
    bool crossesLoss = false;
    /// Without timer events, only the task's period says when it was due.
    bool dueIsInferred = false;
    std::shared_ptr<const Measurement> measured;

    Duration waiting() const { return range.length() - running; }
    /// One wait, or any other stretch, that is to be explained on its own.
    static Episode of(TimeRange range) { return {range, range.start, range.start, {}, {}, range, false}; }
};

/// The part of a measured episode after the wake-up.
inline sched::Phase measuredPhase(const Episode& episode)
{
    using enum sched::State;
    constexpr std::array kStates{Woken, Preempted, Running, Running, Woken};
    return {{episode.woken, episode.range.end}, kStates[episode.measured->kind], episode.measured->cpu};
}

/// The middle and the upper end of some durations.
struct Spread {
    size_t count = 0;
    Duration median{};
    /// Nine in ten are no longer.
    Duration high{};

    static Spread of(std::vector<Duration> values);

    /// Whether there are enough to say what is usual.
    bool isKnown() const { return count >= 5; }
    bool isSteady() const { return count >= 10 && high <= 4 * median; }
    /// Whether `value` is far beyond the usual. Any value is, where that is unknown.
    bool isExceededBy(Duration value) const
    {
        return !isKnown() || (value / 8 >= median && value / 3 >= high);
    }
};

/// What is usual for one task.
struct Habits {
    bool isTimerDriven = false;
    std::optional<Duration> period;
    /// It has a period, and takes long pauses from it twice at most.
    bool keepsPeriod = false;
    Spread episodes;
    Spread waiting;
    Spread running;
    /// The sleeps between episodes.
    Spread rests;
    /// Single waits: for a CPU, uninterruptible, and in sleeps that another task ended.
    Spread queued;
    Spread blocked;
    Spread awaiting;
    /// The last of these by waker.
    std::map<ThreadId, Spread> awaitingByWaker;
    Duration worstQueueing{};

    const Spread& awaitingFor(ThreadId waker) const;
    /// Whether a sleep of this length breaks a rhythm that the task otherwise keeps.
    bool isPause(Duration sleep) const
    {
        return (period && sleep / 2 > *period) || (rests.isSteady() && rests.isExceededBy(sleep));
    }
};

/// A wait of any kind, as an episode holds it or as it lies between two.
struct Wait {
    sched::Phase phase;
    /// With the lateness of the timer before it.
    TimeRange range;
    bool isForLock = false;
    /// Its index, unless the wait is a sleep that ends an episode.
    std::optional<size_t> episode;
};

struct TaskHistory {
    Habits habits;
    /// In time order.
    std::vector<Episode> episodes;
    /// Those that last at least as long as was asked, apart from sleeps that a timer or an interrupt ended.
    std::vector<Wait> waits;

    /// Null if the task was in its usual wait then.
    const Episode* episodeAt(Timestamp time) const;
};

TaskHistory historyOf(const CauseInputs& inputs, ThreadId thread, Duration shortestWait);

/// The interval at which these times recur, if nearly all of them keep to one. Some may be left out.
std::optional<Duration> periodOf(std::span<const Timestamp> times);

} // namespace tracefin::latency
