// Takes whatever no other cause has claimed, and says what the trace does show of it.

#include "plugins/latency/cause.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace unknown {

void claim(const CauseInputs& /*inputs*/, const Segment& segment, std::vector<Claim>& claims)
{
    const uint64_t situation = raw(segment.phase.state) * 2U + segment.isOverdue;
    claims.push_back({.range = segment.range, .subject = situation, .isInferred = true});
}

CauseText describeSleep(const Case& the)
{
    const Segment& segment = the.segment;
    const CallSite& site = segment.site;
    const bool isBlocked = segment.is(sched::State::Uninterruptible);
    const bool mayBeDisk = isBlocked && !segment.waking.byTimer();
    const std::string until = the.until();
    const std::string sentence =
        the.isAll && !segment.waiter && !until.empty()
            ? fmt::format("The wait{} lasted{}.", site.words(), until.substr(1))
            : fmt::format("{} {}{} for {}{}.", the.who(), isBlocked ? "was blocked" : "slept", site.words(),
                          the.amount, until);
    return {.detail = (isBlocked ? "blocked" : "asleep") + site.words(),
            .sentence = sentence + " The trace does not show " +
                        (site.stack.empty() ? "what it waited for." : "why that took so long."),
            .evidence = site.evidence,
            .stack = site.stack,
            .needs = {kWakeupEvents, kStacks, kInterruptEvents, mayBeDisk ? kBlockEvents : kSyscallEvents}};
}

CauseText describe(const Case& the)
{
    const Segment& segment = the.segment;
    if (segment.measured) {
        return {.detail = "not shown",
                .sentence = fmt::format("The trace does not show what kept it for {}.", the.amount),
                .needs = {{"*_noise", "-e osnoise"}}};
    }
    if (segment.isAsleep())
        return describeSleep(the);
    if (segment.isOverdue) {
        return {.detail = "woken late",
                .sentence = fmt::format(
                    "Its wake-up was overdue for {}, and the trace does not show what held that back.",
                    the.amount),
                .needs = {kTimerEvents, kInterruptEvents, kSyscallEvents}};
    }
    if (segment.phase.crossesLoss) {
        return {.detail = "events lost",
                .sentence =
                    fmt::format("Events were lost in {}, so {} may have run unseen.", the.amount, the.whom()),
                .advice = "Record with a larger buffer (-b), or fewer events."};
    }
    const bool isSeen =
        segment.awaitsCpu() && std::ranges::count(segment.holders, Holder::Unknown, &Holder::kind) == 0;
    return {.detail = "not shown",
            .sentence = fmt::format("The trace does not show what kept {} for {}.", the.whom(), the.amount),
            .advice = isSeen ? "" : "Record the switches of every CPU, without a filter.",
            .needs = {kWakeupEvents, kTimerEvents, kInterruptEvents}};
}

} // namespace unknown

Cause unknownCause()
{
    return {"unknown", -3, Ink::Unknown, unknown::claim, unknown::describe};
}

} // namespace tracefin::latency
