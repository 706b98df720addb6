// Runnable behind a more urgent task, or behind one task when no CPU was free. The causes of higher rank have
// taken what the scheduler's ordinary rules do not explain.

#include "plugins/latency/cpu_queues.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace preempted {

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.awaitsCpu())
        return;
    // A timer's interrupt waits behind no task. One that expires in a softirq may, since threads run those.
    if (segment.isOverdue && segment.range.length() < segment.leastHoldUp() &&
        segment.phase.waker.context != sched::Waker::SoftIrq)
        return;
    // A task that ends up on another CPU may have waited anywhere, unless events say where it was queued.
    const bool isQueueUnknown = !inputs.events.has("sched_wakeup sched_migrate_task") &&
                                inputs.cpus.size() > 1 &&
                                inputs.schedule.of(segment.thread)
                                        .runs.before(segment.range.start)
                                        .value_or(Span{.label = static_cast<uint32_t>(segment.cpu)})
                                        .label != slot(segment.cpu);
    for (const Holder& holder : segment.holders) {
        if (holder.kind != Holder::Task || holder.thread == segment.thread ||
            (segment.isOverdue && !outranks(inputs, holder, segment)))
            continue;
        const int priority = inputs.priorityOf(holder);
        const bool isLesser = priority > segment.priority;
        // The scheduler never lets a lesser task keep a real-time one waiting.
        if (isLesser && (isRealTime(segment.priority) || segment.range.length() < kOrdinaryLatency))
            continue;
        const bool mayBeThrottled = !isRealTime(priority) && !inputs.timers.areRecorded &&
                                    segment.phase.range.length() > kLongestTurn;
        claims.push_back(
            {.range = holder.range, .blamed = holder.thread, .isInferred = mayBeThrottled || isQueueUnknown});
    }
}

CauseText describe(const Case& the)
{
    return {
        .detail = "behind " + the.label(*the.claim.blamed),
        .sentence = the.segment.waiter ? fmt::format("{} kept {} off CPU {} for {}.", the.culprit(),
                                                     the.whom(), the.cpu(), the.amount)
                                       : fmt::format("{} held the CPU for {}.", the.culprit(), the.amount),
        .advice = fmt::format("Give {} a higher priority than {}, or keep them on different CPUs.",
                              the.label(the.segment.thread), the.label(*the.claim.blamed)),
        .evidence = switchesAround(the.inputs, the.segment.cpu, the.claim.range),
        .needs = {kTimerEvents,
                  {"sched_wakeup sched_migrate_task", "-e sched:sched_wakeup -e sched:sched_migrate_task"}}};
}

} // namespace preempted

Cause preemptedCause()
{
    return {"preempted", 10, Ink::Preempted, preempted::claim, preempted::describe};
}

} // namespace tracefin::latency
