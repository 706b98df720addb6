// A timer's interrupt was overdue on a CPU that ran a task. Only the kernel can turn interrupts off, so that
// is proved if the task was in a system call all along while other CPUs went on, or if an event says so.

#include "plugins/latency/kernel_sections.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace irqs_off {

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.awaitsCpu())
        return;
    for (const TimeRange overdue : inputs.timers.overdueIn(segment.cpu, segment.range)) {
        const TimeRange silence = inputs.events.longestSilence(overdue, segment.cpu);
        for (const Holder& holder : inputs.holdersOf(segment.cpu, overdue.clippedTo(segment.range))) {
            if (holder.kind != Holder::Task || holder.range.length() < kOrdinaryLatency ||
                outranks(inputs, holder, segment))
                continue;
            const Timestamp middle = middleOf(holder.range);
            const auto last = inputs.events.last({"irq_disable irq_enable", {kMinTime, middle}, segment.cpu});
            const auto sample =
                inputs.events.first({"*", {middle, overdue.end - overdue.length() / 4}, segment.cpu});
            // The CPU took events with its interrupts on, so the timer was late for another reason.
            if (sample && inputs.hasContextFlags && ((*sample)->flags & Event::IrqsOff) == 0)
                continue;
            const bool othersWentOn = inputs.events.longestSilence(overdue).length() < silence.length() / 2;
            const bool isProved = (last && last->name() == "irq_disable") ||
                                  (sample && inputs.hasContextFlags) ||
                                  (othersWentOn && inputs.siteAt(holder.thread, middle).syscall);
            claims.push_back({.range = holder.range, .blamed = holder.thread, .isInferred = !isProved});
        }
    }
}

CauseText describe(const Case& the)
{
    const KernelSection section = kernelSectionOf(the, "irq_disable", "irq_enable");
    std::vector<Evidence> evidence = section.evidence;
    if (const auto late = the.inputs.events.first(
            {"hrtimer_expire_entry", {the.claim.range.end - kOrdinaryLatency, kMaxTime}, the.segment.cpu}))
        evidence.push_back(late->evidence());
    return {.detail = the.label(*the.claim.blamed) + " with interrupts off",
            .sentence = fmt::format("{} kept interrupts off on CPU {}{} for {}{}.", the.culprit(), the.cpu(),
                                    section.where, the.amount,
                                    the.claim.isInferred ? ", unless the CPU itself stood still" : ""),
            .advice = "Shorten that section of the kernel or the driver. The irqsoff tracer shows its stack.",
            .evidence = evidence,
            .stack = section.stack,
            .needs = {kSyscallEvents, kIrqsOffEvents}};
}

} // namespace irqs_off

Cause irqsOffCause()
{
    return {"irqs_off", 40, Ink::Alarm, irqs_off::claim, irqs_off::describe};
}

} // namespace tracefin::latency
