// Many tasks took turns on the CPU, none of them for most of the time, and no other CPU was free.

#include "model/base/text.h"
#include "plugins/latency/cpu_queues.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace cpu_contention {

/// By task, for those that are not more urgent by their class or their real-time priority.
std::map<ThreadId, Duration> turnsIn(const CauseInputs& inputs, const Segment& segment)
{
    std::map<ThreadId, Duration> turns;
    for (const Holder& holder : segment.holders) {
        if (isPeer(inputs, segment, holder))
            turns[holder.thread] += holder.range.length();
    }
    return turns;
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.phase.isRunnable() || segment.holders.size() < 3)
        return;
    const auto turns = turnsIn(inputs, segment);
    Duration total{};
    Duration most{};
    for (const auto& [thread, time] : turns) {
        total += time;
        most = std::max(most, time);
    }
    if (turns.size() < 3 || most > total / 2)
        return;
    for (const Holder& holder : segment.holders) {
        if (isPeer(inputs, segment, holder))
            claims.push_back({holder.range});
    }
}

CauseText describe(const Case& the)
{
    const auto turns = turnsIn(the.inputs, the.segment);
    const auto most = largestIn(turns);
    return {.detail = "taking turns",
            .sentence = fmt::format(
                "{} stood in the queue for {}, while no CPU was free. In its longest wait {} took "
                "turns on CPU {}; {} had the most, {}.",
                the.who(), the.amount, counted(std::ssize(turns), "task"), the.cpu(), the.label(most->first),
                formatDuration(most->second)),
            .advice = fmt::format("Run fewer tasks at once, or give {} a higher priority.",
                                  the.label(the.segment.thread)),
            .evidence = switchesAround(the.inputs, the.segment.cpu, the.segment.range)};
}

} // namespace cpu_contention

Cause cpuContentionCause()
{
    return {"cpu_contention", 12, Ink::Runnable, cpu_contention::claim, cpu_contention::describe};
}

} // namespace tracefin::latency
