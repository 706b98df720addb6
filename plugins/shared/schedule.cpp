#include "plugins/shared/schedule.h"

namespace tracefin::sched {

std::string_view nameOf(State state)
{
    constexpr std::array<std::string_view, 8> kNames{"runnable", "preempted", "uninterruptible", "stopped",
                                                     "unknown",  "running",   "sleeping",        "absent"};
    return kNames[slot(state)];
}

History::Priority History::priorityAt(Timestamp time) const
{
    const auto next = std::ranges::upper_bound(priorities, time, {}, &Priority::since);
    return priorities.empty() ? Priority{} : next == priorities.begin() ? *next : next[-1];
}

const History& Schedule::of(ThreadId thread) const
{
    static const History none;
    return slot(thread) < threads.size() ? threads[slot(thread)] : none;
}

std::optional<Phase> Schedule::wakeupAt(ThreadId thread, Timestamp time) const
{
    std::optional<Phase> found;
    of(thread).waits.forEach({time, time + 1ns}, [&](const Span& span) {
        if (const Phase phase = Phase::unpacked(span);
            span.start == time && phase.state == State::Woken && !found)
            found = phase;
    });
    return found;
}

Phase Schedule::phaseAt(ThreadId thread, Timestamp time) const
{
    const History& history = of(thread);
    if (time < history.known.start)
        return {{kMinTime, history.known.start}};
    if (const Timestamp end = std::min(history.known.end, range.end); time >= end)
        return {{end, kMaxTime}};

    const auto run = history.runs.before(time + 1ns);
    if (run && run->end() > time)
        return {run->range(), State::Running, static_cast<Cpu>(run->label)};
    const auto wait = history.waits.before(time + 1ns);
    Phase phase;
    if (wait && wait->end() > time) {
        phase = Phase::unpacked(*wait);
    } else {
        const auto startOf = [&](const std::optional<Span>& span) {
            return span ? span->start : std::min(history.known.end, range.end);
        };
        phase = {{std::max({history.known.start, run ? run->end() : kMinTime, wait ? wait->end() : kMinTime}),
                  std::min(startOf(history.runs.from(time + 1ns)), startOf(history.waits.from(time + 1ns)))},
                 State::Sleeping,
                 static_cast<Cpu>(run ? run->label : 0)};
        phase.isOpen = phase.range.end == range.end;
    }
    if (const auto wakeup = phase.isRunnable() ? std::nullopt : wakeupAt(thread, phase.range.end))
        phase.waker = wakeup->waker;
    return phase;
}

std::vector<std::pair<Cpu, TimeRange>> Schedule::queuesDuring(ThreadId thread, const Phase& phase) const
{
    std::vector<std::pair<Cpu, TimeRange>> queues;
    const auto& moves = of(thread).moves;
    Timestamp since = phase.range.start;
    for (auto move = std::ranges::upper_bound(moves, since, {}, &History::Move::time);
         move != moves.end() && move->time <= phase.range.end; ++move)
        queues.push_back({move->from, {std::exchange(since, move->time), move->time}});
    if (since < phase.range.end)
        queues.push_back({phase.cpu, {since, phase.range.end}});
    return queues;
}

void Schedule::forEachDelay(ThreadId thread, const Scope& scope,
                            const std::function<void(const Phase&)>& visit) const
{
    of(thread).waits.forEach(scope.range, [&](const Span& span) {
        if (const Phase phase = Phase::unpacked(span);
            phase.isRunnable() && span.start >= scope.range.start && scope.has(phase.cpu))
            visit(phase);
    });
}

std::vector<ThreadId> Schedule::threadsIn(const Scope& scope) const
{
    std::vector<ThreadId> ids;
    for (size_t index = 0; index < threads.size(); ++index) {
        if (const auto id = static_cast<ThreadId>(index);
            threads[index].known.start != kMaxTime && scope.has(id))
            ids.push_back(id);
    }
    return ids;
}

} // namespace tracefin::sched
