// timerlat's interrupt came late on a CPU that ran a task, which suggests that the task had interrupts off.

#include "plugins/latency/kernel_sections.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace timerlat_irq_delay {

void claim(const CauseInputs& /*inputs*/, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.measured || !segment.isOverdue)
        return;
    for (const Holder& holder : segment.holders) {
        if (holder.kind == Holder::Task && holder.range.length() >= segment.leastHoldUp())
            claims.push_back({.range = holder.range, .blamed = holder.thread, .isInferred = true});
    }
}

CauseText describe(const Case& the)
{
    const KernelSection section = kernelSectionOf(the, "irq_disable", "irq_enable");
    return {
        .detail = the.label(*the.claim.blamed) + " with interrupts off",
        .sentence = fmt::format("{} kept interrupts off{} for {}, unless the CPU itself stood still.",
                                the.culprit(), section.where, the.amount),
        .advice =
            "The stack of the sample, which rtla timerlat -s records, shows where it turned them on again.",
        .evidence = evidenceOf(
            {the.inputs.events.first({"timerlat", {the.claim.range.end - 1us, kMaxTime}, the.segment.cpu})}),
        .needs = {kIrqsOffEvents}};
}

} // namespace timerlat_irq_delay

Cause timerlatIrqDelayCause()
{
    return {"irqs_off", 39, Ink::Alarm, timerlat_irq_delay::claim, timerlat_irq_delay::describe};
}

} // namespace tracefin::latency
