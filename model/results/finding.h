#pragma once

// Findings say where to look, and explanations say why it happened.
//
// People paste these into bug reports, so an explanation keeps apart what the events prove and what they only
// suggest, and it accounts for every nanosecond: what it cannot attribute is listed as unknown.

#include "model/results/table.h"

namespace tracefin {

struct Explanation;

/// Something that an engineer should look at.
struct Finding {
    /// For scripts: "late_wakeup".
    std::string kind;
    Place place;
    /// A few words: "cyclictest held up by hog".
    std::string title;
    /// One or two sentences for a bug report.
    std::string summary;
    /// Higher comes first. For scale: 1 is an ordinary task held up for 1 ms, 100 a real-time task.
    double importance = 0;
    /// How many repeats of the same cause are folded into this one.
    int64_t count = 1;
    /// Each of those repeats, under its most urgent victim, the longest first. Empty stands for `place`
    /// alone.
    std::vector<Place> incidents;
    /// Null if the finder does not know the cause.
    std::shared_ptr<const Explanation> explanation;
};

/// Whoever or whatever had a share of a delay.
struct Culprit {
    /// "task", "irq", "softirq", "idle", "sleep", "device" or "unknown".
    std::string kind;
    std::string name;
    Duration time{};
    std::optional<ThreadId> thread;
    /// Such as "FIFO 99".
    std::string priority;
    Look look;
};

/// Whom to go after: a task, or without `thread` a device, an interrupt or a function.
struct Blame {
    std::optional<ThreadId> thread;
    std::string name;
};

/// A stretch of a critical path: what the task that everything hung on was doing.
struct PathStep {
    TimeRange range;
    std::optional<ThreadId> thread;
    std::optional<Cpu> cpu;
    /// "running", "runnable", "sleeping" and so on.
    std::string state;
    std::string cause;
    /// A few words: "behind hog-119".
    std::string detail;
    Look look;
    bool isInferred = false;
};

/// An event that an explanation rests on.
struct Evidence {
    Timestamp time;
    std::optional<Cpu> cpu;
    std::string text;
};

struct Explanation {
    /// As in Finding.
    std::string kind;
    /// The delay: the longest wait of the episode, or its excess if the task was never held up.
    Place place;
    std::string summary;
    /// Largest first. They add up to the length of the place.
    std::vector<Culprit> culprits;
    /// The wake-ups that led to the end of the delay.
    std::vector<Link> chain;
    /// What to record next time, where this trace cannot tell.
    std::string advice;
    /// Events were lost meanwhile, so the delay may not be real.
    bool crossesLoss = false;

    /// For scripts: "preempted". docs/causes.md lists them.
    std::string cause = "unknown";
    /// The events leave no other reading.
    bool isProved = false;
    std::optional<Blame> blame;
    /// From when the task was due until its work was done. Unset if that is just the place.
    std::optional<TimeRange> episode;
    /// The task's median episode.
    std::optional<Duration> usual;
    /// The part of the episode that was not the task's own work.
    Duration heldUp{};
    /// In time order. The steps add up to the episode.
    std::vector<PathStep> path;
    std::vector<Evidence> evidence;
    /// Where in the kernel it waited or was held, innermost first.
    std::vector<std::string> stack;

    TimeRange episodeOrPlace() const { return episode.value_or(place.range); }
    std::string_view confidence() const { return isProved ? "proved" : "inferred"; }
};

/// How much of a scope one thread had.
struct ThreadLoad {
    ThreadId thread{};
    Duration running{};
    /// The one that it usually had, such as "FIFO 85".
    std::string priority;
    bool isRealTime = false;
};

/// Answers "why". Called from any thread.
class Explainer {
public:
    virtual ~Explainer() = default;

    /// The longest delay that starts within the scope.
    virtual std::optional<Explanation> worstDelay(const Scope& scope) const = 0;
    /// The most important delay in the scope that is going on at `time`.
    virtual std::optional<Explanation> delayAt(const Scope& scope, Timestamp time) const = 0;
    /// Accounts for any stretch of a thread's or a CPU's time.
    virtual std::optional<Explanation> explain(const Place& place) const = 0;

    /// Does the work that the first question would otherwise do, so that it can be watched and cancelled.
    virtual void prepare(Progress& /*progress*/) const {}
    /// The episode with the largest `heldUp`, which is what a budget is tested against.
    virtual std::optional<Explanation> longestHoldUp(const Scope& scope) const { return worstDelay(scope); }
    /// What was examined, the worst values seen, and what this trace could not show.
    virtual std::string coverage() const { return {}; }
    /// "FIFO 85". Empty if no event says.
    virtual std::string priorityAt(ThreadId /*thread*/, Timestamp /*time*/) const { return {}; }
    /// The threads that ran, the busiest first.
    virtual std::vector<ThreadLoad> loads(const Scope& /*scope*/) const { return {}; }
    /// From the place's thread to each wait for a CPU that it started within the place, in time order.
    virtual std::vector<Link> wakeupsBy(const Place& /*place*/) const { return {}; }
    /// The part of `coverage` that says what this trace could not show. It holds for every scope.
    virtual std::string blindSpots() const { return {}; }
};

} // namespace tracefin
