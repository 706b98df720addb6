// A task kept its CPU although the scheduler wanted it for another. Events say so by their need-resched flag.
// For a real-time task behind a lesser one, that it waited at all suggests it.

#include "plugins/latency/kernel_sections.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace preempt_off {

constexpr Need kPreemptEvents{"preempt_disable",
                              "-e preemptirq:preempt_disable -e preemptirq:preempt_enable"};

/// The flag stays set until the switch, so one event from well before the end tells enough.
std::optional<LoggedEvent> sampleOf(const CauseInputs& inputs, Cpu cpu, TimeRange range)
{
    const Timestamp middle = middleOf(range);
    const auto later = inputs.events.first({"*", {middle, range.end - range.length() / 4}, cpu});
    return later ? later : inputs.events.last({"*", {range.start + range.length() / 8, middle}, cpu});
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.is(sched::State::Woken))
        return;
    const bool isUrgent = isRealTime(segment.priority);
    // Whoever got the CPU later was chosen over this task, which is another matter.
    const Holder& holder = segment.holders.front();
    if (holder.kind != Holder::Task || holder.range.length() < (isUrgent ? segment.leastHoldUp() : 1ms) ||
        holder.thread == segment.thread || inputs.priorityOf(holder) < segment.priority + (isUrgent ? 1 : 0))
        return;
    const auto sample = inputs.hasContextFlags ? sampleOf(inputs, segment.cpu, holder.range) : std::nullopt;
    const bool isFlagged = sample && ((*sample)->flags & Event::NeedResched) != 0;
    if (isFlagged || (isUrgent && !sample))
        claims.push_back({.range = holder.range, .blamed = holder.thread, .isInferred = !isFlagged});
}

CauseText describe(const Case& the)
{
    const TimeRange range = the.claim.range;
    const KernelSection section = kernelSectionOf(the, "preempt_disable", "preempt_enable");
    std::vector<Evidence> evidence = section.evidence;
    if (const auto sample = sampleOf(the.inputs, the.segment.cpu, range)) {
        evidence.push_back(sample->evidence());
        evidence.back().text += " [" + flagLetters(**sample) + ']';
    }
    return {.detail = the.label(*the.claim.blamed) + " not preemptible",
            .sentence = fmt::format("{} could not be preempted{}, and kept CPU {} for {}.", the.culprit(),
                                    section.where, the.cpu(), the.amount),
            .advice = "Shorten that section of the kernel or the driver, or use a kernel with full or "
                      "real-time preemption.",
            .evidence = evidence,
            .stack = section.stack,
            .needs = {kInterruptEvents, kTimerEvents, kSyscallEvents, kPreemptEvents}};
}

} // namespace preempt_off

Cause preemptOffCause()
{
    return {"preempt_off", 20, Ink::Alarm, preempt_off::claim, preempt_off::describe};
}

} // namespace tracefin::latency
