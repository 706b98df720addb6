// Runnable behind a task that is no more urgent, while another CPU stood idle.

#include "plugins/latency/cpu_queues.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace affinity {

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.phase.isRunnable() || segment.range.length() < kOrdinaryLatency ||
        !idleCpuIn(inputs, segment.range, segment.cpu))
        return;
    // perf's switch records have no priorities, so they do not tell who is more urgent.
    if (inputs.schedule.of(segment.thread).priorities.empty())
        return;
    // A group that has used up its quota looks the same, but for its timer.
    const bool isInferred = !isRealTime(segment.priority) && !inputs.timers.areRecorded;
    for (const Holder& holder : segment.holders) {
        if (isPeer(inputs, segment, holder) && inputs.priorityOf(holder) >= segment.priority)
            claims.push_back({.range = holder.range, .blamed = holder.thread, .isInferred = isInferred});
    }
}

CauseText describe(const Case& the)
{
    const std::string victim = the.label(the.segment.thread);
    return {.detail = "behind " + the.label(*the.claim.blamed),
            .sentence = fmt::format(
                "{}, which is no more urgent, kept {} off CPU {} for {}, while CPU {} stood idle.",
                the.culprit(), the.whom(), the.cpu(), the.amount,
                raw(idleCpuIn(the.inputs, the.segment.range, the.segment.cpu).value_or(Cpu{}))),
            .advice = fmt::format("See whether an affinity, a cpuset or isolcpus keeps {} from the idle CPU.",
                                  victim),
            .evidence = switchesAround(the.inputs, the.segment.cpu, the.claim.range),
            .needs = {kTimerEvents}};
}

} // namespace affinity

Cause affinityCause()
{
    return {"affinity", 14, Ink::Runnable, affinity::claim, affinity::describe};
}

} // namespace tracefin::latency
