// No CPU did anything, although timers were due on several. One of those was idle or ran user code, where
// interrupts are on, so the kernel is not at fault: the host did not run the virtual machine, or firmware
// held it.

#include "plugins/latency/stalls.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace machine_stalled {

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (segment.is(sched::State::Sleeping) || segment.is(sched::State::Unknown))
        return;
    for (const TimeRange overdue : inputs.timers.overdueIn({}, segment.range)) {
        if (overdue.length() < kLeastStall)
            continue;
        const TimeRange silence = inputs.events.longestSilence(overdue);
        if (silence.length() < std::max(kLeastStall, overdue.length() / 2))
            continue;
        const std::vector<Cpu> late = overdueCpusIn(inputs, silence);
        if (late.size() > 1 &&
            std::ranges::any_of(late, [&](Cpu cpu) { return hasInterruptsOn(inputs, cpu, silence.start); }))
            claims.push_back({silence});
    }
}

CauseText describe(const Case& the)
{
    const TimeRange range = the.claim.range;
    return {.detail = "every CPU silent",
            .sentence = fmt::format("Every CPU was silent for {}, although timers were due: the host did not "
                                    "run this virtual machine, or firmware held it.",
                                    the.amount),
            .advice = kStallAdvice,
            .evidence =
                evidenceOf({the.inputs.events.last({"*", {kMinTime, range.start + 1ns}}),
                            the.inputs.events.first({"hrtimer_expire_entry", {range.end, kMaxTime}})})};
}

} // namespace machine_stalled

Cause machineStalledCause()
{
    return {"machine_stalled", 80, Ink::Unknown, machine_stalled::claim, machine_stalled::describe};
}

} // namespace tracefin::latency
