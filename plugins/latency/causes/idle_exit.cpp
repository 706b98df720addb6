// The task was woken for an idle CPU, or its timer was due on one, and that CPU was slow to come back.

#include "plugins/latency/cause.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace idle_exit {

constexpr Need kIdleEvents{"cpu_idle", "-e power:cpu_idle"};

/// The event that put the CPU into the state that it was in, if it stayed there for most of the range.
std::optional<LoggedEvent> idleStateIn(const CauseInputs& inputs, Cpu cpu, TimeRange range)
{
    const auto last = inputs.events.last({"cpu_idle", {kMinTime, middleOf(range)}, cpu});
    // State -1 is the exit.
    return last && static_cast<int32_t>(last->number("state")) >= 0 ? last : std::nullopt;
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    // Without timer events, nothing shows on which CPU a timer was due.
    if (!segment.is(sched::State::Woken) &&
        !(segment.isOverdue && (inputs.timers.areRecorded || segment.measured)))
        return;
    for (const Holder& holder : segment.holders) {
        if (holder.kind != Holder::Idle || holder.range.length() < segment.leastHoldUp())
            continue;
        const bool isProved = idleStateIn(inputs, segment.cpu, holder.range) && inputs.timers.areRecorded;
        claims.push_back({.range = holder.range, .isInferred = !isProved});
    }
}

CauseText describe(const Case& the)
{
    const TimeRange range = the.claim.range;
    const auto entry = idleStateIn(the.inputs, the.segment.cpu, range);
    const std::string state = entry ? fmt::format(" in idle state {}", entry->number("state")) : " idle";
    // No idle state takes this long to leave.
    const bool isTooSlow = range.length() > 2ms;
    return {
        .detail = fmt::format("CPU {}{}", the.cpu(), state),
        .sentence = fmt::format("CPU {} stayed{} for {}, although {} was due.", the.cpu(), state, the.amount,
                                the.whom()),
        .advice =
            isTooSlow
                ? "That is slow even for a deep idle state. In a virtual machine, look at the host's load."
                : "Limit the depth of idle states, as by /dev/cpu_dma_latency.",
        .evidence = evidenceOf(
            {entry,
             the.inputs.events.first({"*", {range.end - range.length() / 2, kMaxTime}, the.segment.cpu})}),
        .needs = {kIdleEvents, kTimerEvents, kInterruptEvents}};
}

} // namespace idle_exit

Cause idleExitCause()
{
    return {"idle_exit", 18, Ink::Runnable, idle_exit::claim, idle_exit::describe};
}

} // namespace tracefin::latency
