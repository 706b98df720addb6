// The task had its CPU. That it computed is proved only if the trace would have shown what else takes a
// running task's time: interrupts, and the kernel's work on its memory.

#include "model/base/text.h"
#include "plugins/latency/cpu_queues.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace own_work {

constexpr Need kFaultEvents{"page_fault_user mm_vmscan_*", "-e vmscan -e exceptions:page_fault_user"};

int64_t faultsIn(const CauseInputs& inputs, const Segment& segment)
{
    int64_t count = 0;
    inputs.events.forEach({"page_fault_user", segment.range, segment.cpu, inputs.pidOf(segment.thread)},
                          [&](const LoggedEvent&) { ++count; });
    return count;
}

bool faultsOften(const CauseInputs& inputs, const Segment& segment)
{
    return segment.range.length() >= 1ms && faultsIn(inputs, segment) > segment.range.length() / 200us;
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.is(sched::State::Running))
        return;
    const TimeRange range = segment.range;
    // Memory is reclaimed only in a system call or a fault.
    const bool seesMemory =
        inputs.events.has("mm_vmscan_*") ||
        (inputs.events.has("page_fault_user") &&
         (range.length() < 1ms || inputs.siteAt(segment.thread, middleOf(range)).isAfterSyscall));
    claims.push_back(
        {.range = range,
         .isInferred = inputs.interrupts.cpus.empty() || !seesMemory || faultsOften(inputs, segment)});
}

CauseText describe(const Case& the)
{
    const TimeRange range = the.claim.range;
    const CallSite site = the.inputs.siteAt(the.segment.thread, middleOf(range));
    const bool staysInCall =
        site.syscall && (*site.syscall)->time <= range.start + range.length() / 4 &&
        !the.inputs.events.first({"sys_exit*",
                                  {(*site.syscall)->time, range.end - range.length() / 4},
                                  {},
                                  the.inputs.pidOf(the.segment.thread)});
    const std::string where = staysInCall ? site.words() : "";
    const std::string faults =
        faultsOften(the.inputs, the.segment)
            ? ", and took " + counted(faultsIn(the.inputs, the.segment), "page fault") + " in its longest run"
            : "";
    return {.detail = "at work" + where,
            .sentence = fmt::format("{} ran{} for {}{}.", the.who(), where, the.amount, faults),
            .advice = fmt::format("Profile {} to see what it computed.", the.label(the.segment.thread)),
            .evidence = staysInCall ? site.evidence
                                    : switchesAround(the.inputs, the.segment.cpu, the.segment.phase.range),
            .needs = {kInterruptEvents, kFaultEvents, kSyscallEvents}};
}

} // namespace own_work

Cause ownWorkCause()
{
    return {"own_work", -1, Ink::Task, own_work::claim, own_work::describe};
}

} // namespace tracefin::latency
