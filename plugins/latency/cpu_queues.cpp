#include "plugins/latency/cpu_queues.h"

#include "model/base/text.h"

namespace tracefin::latency {

bool isPeer(const CauseInputs& inputs, const Segment& segment, const Holder& holder)
{
    if (holder.kind != Holder::Task || holder.thread == segment.thread)
        return false;
    const int priority = inputs.priorityOf(holder);
    return isRealTime(segment.priority) ? priority == segment.priority : !isRealTime(priority);
}

Duration longestHolderOf(const Segment& segment)
{
    std::unordered_map<ThreadId, Duration> times;
    Duration most{};
    for (const Holder& holder : segment.holders) {
        if (holder.kind == Holder::Task)
            most = std::max(most, times[holder.thread] += holder.range.length());
    }
    return most;
}

std::optional<Cpu> idleCpuIn(const CauseInputs& inputs, TimeRange range, Cpu except)
{
    for (const Cpu cpu : inputs.cpus) {
        Duration busy{};
        const auto addSpans = [&](std::span<const Span> spans) {
            for (const Span& span : spans)
                busy += span.range().clippedTo(range).length();
        };
        const auto addSummary = [&](const SpanList::Summary& summary) { busy += summary.busy; };
        if (cpu != except)
            inputs.schedule.of(cpu)->sketch(range, range.length() / 32, addSpans, addSummary);
        if (cpu != except && busy <= range.length() / 2)
            return cpu;
    }
    return std::nullopt;
}

bool isBusyAt(const CauseInputs& inputs, ThreadId thread, Timestamp time)
{
    const sched::Phase phase = inputs.schedule.phaseAt(thread, time);
    return phase.state == sched::State::Running || phase.isRunnable();
}

sched::Phase sleepBefore(const CauseInputs& inputs, ThreadId thread, Timestamp time)
{
    constexpr int kMostSteps = 64;
    sched::Phase phase = inputs.schedule.phaseAt(thread, time);
    for (int steps = 0; steps < kMostSteps && (phase.state == sched::State::Running || phase.isRunnable());
         ++steps)
        phase = inputs.schedule.phaseAt(thread, phase.range.start - 1ns);
    if (const auto wakeup = inputs.schedule.wakeupAt(thread, phase.range.end))
        phase.waker = wakeup->waker;
    return phase;
}

std::optional<LoggedEvent> timerExpiry(const CauseInputs& inputs, const std::string& function,
                                       TimeRange range)
{
    return inputs.events.last({"hrtimer_expire_entry", range}, [&](const LoggedEvent& event) {
        return matchesGlob(function, event.text("function"));
    });
}

std::vector<Evidence> switchesAround(const CauseInputs& inputs, Cpu cpu, TimeRange range)
{
    const auto first = inputs.events.first({"sched_switch", {range.start, range.start + 1ns}, cpu});
    return evidenceOf(
        {first ? first : inputs.events.first({kWakeupEvents.names, {range.start, range.start + 1ns}}),
         inputs.events.first({"sched_switch", {range.end, range.end + 1ns}, cpu})});
}

} // namespace tracefin::latency
