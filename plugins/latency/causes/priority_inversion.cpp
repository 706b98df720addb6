// The holder of a lock was kept off its CPU by a task that is less urgent than the one who waits for the
// lock.

#include "plugins/latency/cpu_queues.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace priority_inversion {

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.lockWaiter || !segment.phase.isRunnable() || segment.range.length() < kOrdinaryLatency)
        return;
    const int waiting = inputs.priorityAt(*segment.lockWaiter, segment.range.start);
    for (const Holder& holder : segment.holders) {
        if (holder.kind == Holder::Task && inputs.priorityOf(holder) > waiting &&
            (inputs.priorityOf(holder) <= segment.priority || !isRealTime(segment.priority)))
            claims.push_back({.range = holder.range, .blamed = holder.thread});
    }
}

CauseText describe(const Case& the)
{
    return {.detail = "behind " + the.label(*the.claim.blamed),
            .sentence = fmt::format("{} kept {} off CPU {} for {}.", the.culprit(), the.whom(), the.cpu(),
                                    the.amount),
            .advice = "Use a lock with priority inheritance, such as a mutex with PTHREAD_PRIO_INHERIT.",
            .evidence = switchesAround(the.inputs, the.segment.cpu, the.claim.range),
            .needs = {kFutexEvents}};
}

} // namespace priority_inversion

Cause priorityInversionCause()
{
    return {"priority_inversion", 16, Ink::Alarm, priority_inversion::claim, priority_inversion::describe};
}

} // namespace tracefin::latency
