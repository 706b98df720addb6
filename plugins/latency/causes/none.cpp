// Time that is no delay: a sleep of the task's own choosing, and the few microseconds that any switch takes.

#include "plugins/latency/cause.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace none {

void claim(const CauseInputs& /*inputs*/, const Segment& segment, std::vector<Claim>& claims)
{
    // A thread that is waited for, and whose first sign of life is yet to come, has not run until then.
    if (segment.is(sched::State::Sleeping) || (segment.is(sched::State::Absent) && segment.waiter))
        claims.push_back({.range = segment.range,
                          .subject = 1,
                          .isInferred = segment.phase.isOpen || !segment.isAsleep()});
    if (!segment.awaitsCpu())
        return;
    for (const Holder& holder : segment.holders) {
        // A tracer goes on measuring for a moment after the switch.
        const bool isSelf = holder.kind == Holder::Task && holder.thread == segment.thread;
        if (isSelf || ((holder.kind != Holder::Unknown || segment.measured) &&
                       holder.range.length() < segment.leastHoldUp()))
            claims.push_back({.range = holder.range, .subject = segment.isOverdue ? 2U : 0U});
    }
}

CauseText describe(const Case& the)
{
    const Segment& segment = the.segment;
    if (segment.awaitsCpu()) {
        return {.detail = segment.isOverdue ? "timer latency" : "scheduling latency",
                .sentence = "Nothing held it up beyond the time that a wake-up and a switch take."};
    }
    const CallSite& site = segment.site;
    return {.detail = "asleep" + site.words(),
            .sentence = fmt::format("{} slept{} for {}{}.", the.who(), site.words(), the.amount, the.until()),
            .evidence = site.evidence,
            .stack = site.stack,
            .needs = {kWakeupEvents, kTimerEvents, kSyscallEvents, kStacks}};
}

} // namespace none

Cause noneCause()
{
    return {"none", -2, Ink::Stopped, none::claim, none::describe};
}

} // namespace tracefin::latency
