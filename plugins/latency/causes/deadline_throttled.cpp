// A SCHED_DEADLINE task had used up its runtime. It outranks every other class, so nothing else makes it
// leave its CPU to one of them while it is runnable.

#include "plugins/latency/cpu_queues.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace deadline_throttled {

std::optional<LoggedEvent> refillIn(const CauseInputs& inputs, const Segment& segment)
{
    return timerExpiry(inputs, "dl_task_timer",
                       upTo(segment.phase.range.end, 1ms).clippedTo(segment.phase.range));
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.phase.isRunnable() || segment.priority >= 0 || segment.range.length() < kOrdinaryLatency)
        return;
    if (segment.is(sched::State::Woken) && !refillIn(inputs, segment))
        return;
    for (const Holder& holder : segment.holders) {
        if (holder.kind == Holder::Idle || (holder.kind == Holder::Task && inputs.priorityOf(holder) >= 0))
            claims.push_back({.range = holder.range, .subject = raw(segment.thread)});
    }
}

CauseText describe(const Case& the)
{
    const Timestamp start = the.segment.phase.range.start;
    const bool hasYielded = the.inputs.siteAt(the.segment.thread, start).syscallName == "sched_yield";
    return {.detail = "runtime used up",
            .sentence = fmt::format(
                "{} had {} its SCHED_DEADLINE runtime, and was throttled until its next period for {}.",
                the.who(), hasYielded ? "given up" : "used up", the.amount),
            .advice = "Give it a longer sched_runtime, or shorten its longest job.",
            .evidence =
                evidenceOf({the.inputs.events.first({"sched_switch", {start, start + 1ns}, the.segment.cpu}),
                            refillIn(the.inputs, the.segment)})};
}

} // namespace deadline_throttled

Cause deadlineThrottledCause()
{
    return {"deadline_throttled", 34, Ink::Stopped, deadline_throttled::claim, deadline_throttled::describe};
}

} // namespace tracefin::latency
