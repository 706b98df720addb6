#include "plugins/latency/stalls.h"

#include "plugins/latency/handlers.h"

namespace tracefin::latency {

std::vector<Cpu> overdueCpusIn(const CauseInputs& inputs, TimeRange silence)
{
    std::vector<Cpu> late;
    std::ranges::copy_if(inputs.cpus, std::back_inserter(late), [&](Cpu cpu) {
        const auto ranges = inputs.timers.overdueIn(cpu, silence);
        return !ranges.empty() && ranges.back().clippedTo(silence).length() >= kLeastStall / 2;
    });
    return late;
}

bool hasInterruptsOn(const CauseInputs& inputs, Cpu cpu, Timestamp time)
{
    const Holder holder = inputs.holderAt(cpu, time);
    if (holder.kind == Holder::Unknown || !handlersOn(inputs.interrupts, cpu, {time, time + 1ns}).empty())
        return false;
    if (holder.kind == Holder::Idle)
        return true;
    // A page fault enters the kernel without a system call.
    const auto last = inputs.lastOf(holder.thread, "sys_enter sys_exit page_fault_user", time);
    return last && last->name() == "sys_exit";
}

} // namespace tracefin::latency
