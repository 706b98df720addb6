#pragma once

// Goes through every task's episodes, and picks those that are worth following to their cause. It looks at
// lengths alone, because it sees millions of them. docs/findings.md states its rules for users.

#include "plugins/latency/episodes.h"

namespace tracefin::latency {

struct Suspect {
    enum Kind : uint8_t {
        /// It is merely among the longest.
        Usual,
        /// An episode far over the task's usual.
        Cycle,
        /// A long wait of a task whose episodes say nothing.
        LongWait,
        /// A sleep that is a delay only if its path shows that it was no rest.
        Sleep,
        /// The user's own limit is broken.
        OverLimit,
        /// One of the kernel's latency tracers measured it.
        Measured,
    };

    Kind kind = Usual;
    ThreadId thread{};
    Episode episode;
    std::shared_ptr<const Habits> habits;
    /// As Finding::importance, before the cause is known.
    double importance = 0;

    bool isSpike() const { return kind != Usual; }
    bool missesPeriod() const
    {
        return episode.isWhole && habits->period && episode.range.length() > *habits->period;
    }
    /// The time by which it is longer than usual.
    Duration excess() const;
};

struct Survey {
    /// The most important first.
    std::vector<Suspect> suspects;
    /// The longest delays, whether they stand out or not; the longest first.
    std::vector<Suspect> longest;
    int64_t episodeCount = 0;
    int64_t taskCount = 0;
    /// Of the latency tracers.
    int64_t sampleCount = 0;
    Duration worstSample{};
    /// The longest wait for a CPU.
    Duration worstQueueing{};
    ThreadId worstQueued{};
};

Survey surveyOf(const CauseInputs& inputs, const Scope& scope, Progress& progress);

/// What to explain of one thread when the user points at a moment, or at one of its phases.
Suspect suspectAt(const CauseInputs& inputs, ThreadId thread, Timestamp time, bool meansPhase);
/// The same for any stretch of its time.
Suspect suspectOver(const CauseInputs& inputs, ThreadId thread, TimeRange range);

/// Whether somebody's deadline hangs on the thread.
bool isUrgent(const CauseInputs& inputs, ThreadId thread, Timestamp time);
/// What a millisecond of this thread's delay counts for.
double urgencyOf(const CauseInputs& inputs, ThreadId thread, Timestamp time);

} // namespace tracefin::latency
