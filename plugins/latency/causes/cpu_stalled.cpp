// A CPU was silent with a timer overdue, and the kernel is unlikely to be at fault: the CPU ran user code, or
// was idle for longer than any idle state takes to leave, or other CPUs were overdue too.

#include "plugins/latency/stalls.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace cpu_stalled {

constexpr Duration kLongestIdleExit = 20ms;

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (segment.holders.empty())
        return;
    for (const TimeRange overdue : inputs.timers.overdueIn(segment.cpu, segment.range)) {
        const TimeRange silence = inputs.events.longestSilence(overdue, segment.cpu);
        if (silence.length() < kOrdinaryLatency)
            continue;
        const Holder holder = inputs.holderAt(segment.cpu, silence.start);
        if (outranks(inputs, holder, segment))
            continue;
        const bool isIdle = holder.kind == Holder::Idle;
        const bool isShared = silence.length() >= kLeastStall && overdueCpusIn(inputs, silence).size() > 1 &&
                              inputs.events.longestSilence(silence).length() >= silence.length() / 2;
        if (isShared || (hasInterruptsOn(inputs, segment.cpu, silence.start) &&
                         (!isIdle || silence.length() > kLongestIdleExit)))
            claims.push_back({.range = silence, .isInferred = true});
    }
}

CauseText describe(const Case& the)
{
    const TimeRange range = the.claim.range;
    return {.detail = fmt::format("CPU {} silent", the.cpu()),
            .sentence = fmt::format("CPU {} was silent for {}, although a timer was due, as when the host "
                                    "does not run a virtual machine, or firmware holds the CPU.",
                                    the.cpu(), the.amount),
            .advice = kStallAdvice,
            .evidence = evidenceOf(
                {the.inputs.events.last({"*", {kMinTime, range.start + 1ns}, the.segment.cpu}),
                 the.inputs.events.first({"hrtimer_expire_entry", {range.end, kMaxTime}, the.segment.cpu})}),
            .needs = {kSyscallEvents}};
}

} // namespace cpu_stalled

Cause cpuStalledCause()
{
    return {"machine_stalled", 44, Ink::Unknown, cpu_stalled::claim, cpu_stalled::describe};
}

} // namespace tracefin::latency
