// Every CPU ran its stopper thread at once, which only stop_machine() makes them do.

#include "plugins/latency/cpu_queues.h"
#include "plugins/latency/work_items.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace stop_machine {

bool isStopper(const CauseInputs& inputs, const Holder& holder)
{
    return holder.kind == Holder::Task && inputs.isNamed(holder.thread, "migration/");
}

bool stopsAll(const CauseInputs& inputs, TimeRange range)
{
    return std::ranges::all_of(inputs.cpus, [&](Cpu cpu) {
        const Holder holder = inputs.holderAt(cpu, middleOf(range));
        return holder.kind == Holder::Unknown || isStopper(inputs, holder);
    });
}

struct Caller {
    std::optional<ThreadId> thread;
    /// When it woke the stoppers, or queued the work that did.
    Timestamp time;
    bool isInferred = false;
};

Caller callerOf(const CauseInputs& inputs, const Holder& stopper)
{
    const auto wakerBefore = [&](ThreadId thread, Timestamp time) -> Caller {
        const sched::Phase sleep = sleepBefore(inputs, thread, time);
        return {inputs.wakingOf(thread, sleep).task, sleep.range.end};
    };
    const Caller direct = wakerBefore(stopper.thread, stopper.range.start);
    if (!direct.thread || !inputs.isNamed(*direct.thread, "kworker/"))
        return direct;
    if (const auto item = workItemAt(inputs, *direct.thread, direct.time); item && item->queuer)
        return {item->queuer, (*item->queued)->time};
    const Caller waker = wakerBefore(*direct.thread, direct.time);
    return {waker.thread ? waker.thread : direct.thread, waker.time, true};
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    for (const Holder& holder : segment.holders) {
        if (!isStopper(inputs, holder))
            continue;
        const TimeRange run = inputs.schedule.phaseAt(holder.thread, holder.range.start).range;
        if (run.length() < kOrdinaryLatency || !stopsAll(inputs, run))
            continue;
        const Caller caller = callerOf(inputs, holder);
        claims.push_back({.range = holder.range,
                          .blamed = caller.thread,
                          .isInferred = caller.isInferred || inputs.cpus.size() == 1});
    }
}

CauseText describe(const Case& the)
{
    CallSite site;
    if (const auto caller = the.claim.blamed) {
        const sched::Phase phase = the.inputs.schedule.phaseAt(*caller, middleOf(the.claim.range));
        site = the.inputs.siteOf(*caller, phase);
    }
    const std::string by = the.claim.blamed ? fmt::format(" {} called it{}.", the.culprit(),
                                                          site.syscall ? " in " + site.call() : "")
                                            : "";
    std::ranges::copy(switchesAround(the.inputs, the.segment.cpu, the.claim.range),
                      std::back_inserter(site.evidence));
    return {
        .detail = "every CPU stopped",
        .sentence = fmt::format("stop_machine() held every CPU for {}.{}", the.amount, by),
        .advice =
            "Avoid what calls it while deadlines matter: CPU hotplug, loading modules, patching kernel code.",
        .evidence = site.evidence,
        .stack = site.stack,
        .needs = {kWakeupEvents, kWorkEvents}};
}

} // namespace stop_machine

Cause stopMachineCause()
{
    return {"stop_machine", 46, Ink::Alarm, stop_machine::claim, stop_machine::describe};
}

} // namespace tracefin::latency
