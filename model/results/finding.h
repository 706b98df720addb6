#pragma once

#include "model/results/table.h"

namespace tracefin {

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

struct Explanation {
    /// As in Finding.
    std::string kind;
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
};

} // namespace tracefin
