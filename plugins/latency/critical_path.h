#pragma once

// The critical path says, for each moment of a stretch of one task's time, what that task was waiting for.
//
// It cuts the stretch into segments of one state, and lets the causes claim them. Where a sleep was ended by
// another task, it goes on in that task's time, and so across locks, sockets and kworkers, until it comes to
// a task that runs, or waits for a CPU, a device or a timer. Every nanosecond ends in exactly one step.

#include "plugins/latency/cause.h"

namespace tracefin::latency {

/// All the time that one cause has claimed for one culprit.
struct Share {
    const Cause* cause = nullptr;
    Duration time{};
    Duration inferred{};
    /// Its longest claim.
    std::shared_ptr<const Segment> segment;
    Claim claim;
    /// The threads from the victim to that claim's segment.
    std::vector<ThreadId> chain;
};

struct Step {
    TimeRange range;
    /// The thread at the end of the chain, and what it was doing.
    ThreadId thread{};
    Cpu cpu{};
    sched::State state = sched::State::Unknown;
    bool isOverdue = false;
    bool isInferred = false;
    /// The victim was held up, as opposed to doing its work or resting.
    bool isHoldUp = false;
    /// An index into the shares.
    uint32_t share = 0;
    const irq::Source* endedBy = nullptr;
};

struct CriticalPath {
    std::vector<Step> steps;
    std::vector<Share> shares;
    /// The wake-ups that were followed.
    std::vector<Link> links;
    bool crossesLoss = false;
    /// The work that it took, counted in holders of CPUs.
    size_t cost = 0;
};

/// `habits` are the victim's.
CriticalPath criticalPathOf(const CauseInputs& inputs, ThreadId victim, const Habits& habits,
                            const Episode& episode);

/// Whether some cause takes this sleep for a hold-up.
bool isClaimed(const CauseInputs& inputs, ThreadId thread, const sched::Phase& sleep, bool isUsual);

/// The causes, the highest rank first.
const std::vector<Cause>& rankedCauses();

} // namespace tracefin::latency
