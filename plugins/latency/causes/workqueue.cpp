// A kworker that the task waits for was busy with a work item. This holds only while the kworker is not
// itself held up, so it claims the wait and lets the path go on along the kworker.

#include "plugins/latency/work_items.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace workqueue {

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    const auto worker = segment.waking.task;
    if (!segment.isAsleep() || !worker || !inputs.isNamed(*worker, "kworker/") ||
        segment.range.length() < kOrdinaryLatency)
        return;
    if (!inputs.events.has(kWorkEvents.names)) {
        if (segment.is(sched::State::Uninterruptible))
            claims.push_back({.range = segment.range, .isInferred = true, .follow = worker});
        return;
    }
    // An interruptible sleep may be for anything that the kworker happens to pass on.
    if (segment.is(sched::State::Sleeping) && !segment.waiter &&
        !inputs.events.last(
            {"workqueue_queue_work", upTo(segment.phase.range.start, 1ms), {}, inputs.pidOf(segment.thread)}))
        return;
    for (const WorkItem& item : workItemsIn(inputs, *worker, segment.range))
        claims.push_back(
            {.range = item.range, .subject = std::hash<std::string>()(item.function), .follow = worker});
}

CauseText describe(const Case& the)
{
    const ThreadId worker = *the.claim.follow;
    const CallSite& site = the.segment.site;
    const auto item = workItemAt(the.inputs, worker, middleOf(the.claim.range));
    if (!item) {
        return {.detail = "waiting for " + the.label(worker),
                .sentence =
                    fmt::format("{} was busy with some work item for {}.", the.label(worker), the.amount),
                .evidence = site.evidence,
                .stack = site.stack,
                .needs = {kWorkEvents}};
    }
    const std::string queued = item->queuer ? ", which " + the.label(*item->queuer) + " had queued," : "";
    return {.detail = item->function,
            .sentence = fmt::format("The work item {}{} kept {} busy for {}.", item->function, queued,
                                    the.label(worker), the.amount),
            .advice = "Shorten that item, or give urgent work a workqueue of its own.",
            .blamed = item->function,
            .evidence = evidenceOf({item->queued, item->started}),
            .stack = site.stack};
}

} // namespace workqueue

Cause workqueueCause()
{
    return {"workqueue", 24, Ink::Blocked, workqueue::claim, workqueue::describe};
}

} // namespace tracefin::latency
