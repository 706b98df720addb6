#include "plugins/latency/cause_inputs.h"

#include "model/kernel/syscall_names.h"

namespace tracefin::latency {

using namespace sched;

namespace {

/// The scheduler emits its events with interrupts off, so their flags are never all clear.
bool recordsFlags(const EventLog& events)
{
    const auto event = events.first({"sched_waking sched_wakeup"});
    return event && (*event)->flags != 0;
}

bool namesTimers(const EventLog& events)
{
    const auto event = events.first({"hrtimer_expire_entry"});
    return event && !event->text("function").starts_with("0x");
}

/// Loopback traffic is received in a softirq that the sender itself raises and runs. One that follows a
/// hardware interrupt has nothing to do with the task under it.
bool runsOwnSoftirq(const irq::Interrupts& interrupts, Cpu cpu, Timestamp time)
{
    const SpanList& outermost = interrupts.cpus.at(cpu).byDepth[0];
    const auto softirq = outermost.before(time + 1ns);
    const auto earlier = softirq ? outermost.before(softirq->start) : std::nullopt;
    return softirq && (!earlier || softirq->start - earlier->end() > 20us ||
                       interrupts.sources[irq::Interrupts::sourceOf(*earlier)].kind == irq::Kind::Softirq);
}

} // namespace

CauseInputs::CauseInputs(const Document& source, Progress& progress)
    : document(source),
      labels(source),
      schedule(labels.schedule()),
      samples(source.shared<tracers::Samples>()),
      interrupts(samples && labels.interrupts().cpus.empty() ? samples->handlers : labels.interrupts()),
      threads(source.threads()),
      events(source.trace()),
      timers(Timers::of(source.trace(), progress)),
      hasContextFlags(recordsFlags(events)),
      hasSymbols(namesTimers(events))
{
    std::ranges::copy_if(source.trace().cpus(), std::back_inserter(cpus),
                         [this](Cpu cpu) { return schedule.of(cpu) != nullptr; });
    for (const ThreadId thread : threads.ids())
        m_isHandlerThread.push_back(isNamed(thread, "irq/") || isNamed(thread, "ksoftirqd/") ||
                                    isNamed(thread, "ktimer"));
    if (events.has("sys_enter")) {
        for (const auto& [number, name] : syscallNames(source.trace().recording()))
            m_syscallNames.emplace(number, name);
    }
}

bool CauseInputs::isHousekeeper(ThreadId thread) const
{
    constexpr std::array kPrefixes{"migration/", "kworker/",  "ksoftirqd/",   "ktimers/",  "ktimersoftd/",
                                   "rcu_",       "rcuc/",     "rcub/",        "rcuo",      "cpuhp/",
                                   "watchdog/",  "watchdogd", "idle_inject/", "irq_work/", "posixcputmr/",
                                   "sugov:",     "psimon"};
    return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return isNamed(thread, prefix); });
}

Timestamp CauseInputs::mostUrgentMoment(ThreadId thread, Timestamp time) const
{
    const History& history = schedule.of(thread);
    const auto run = history.priorities.size() > 1 ? history.runs.before(time + 1ns) : std::nullopt;
    if (!run || run->end() < time)
        return time;
    // An inherited priority has an event of its own, which says exactly when it began.
    const History::Priority atEnd = history.priorityAt(run->end());
    return !atEnd.isBoost && atEnd.value < history.priorityAt(time).value ? run->end() : time;
}

std::string CauseInputs::task(ThreadId thread, Timestamp time) const
{
    return labels.task(thread, mostUrgentMoment(thread, time));
}

std::vector<Holder> CauseInputs::holdersOf(Cpu cpu, TimeRange range) const
{
    const SpanList* spans = schedule.of(cpu);
    if (!spans)
        return {{range}};
    std::vector<Holder> holders;
    Timestamp reached = range.start;
    spans->forEach(range, [&](const Span& span) {
        const TimeRange part = span.range().clippedTo(range);
        if (part.empty())
            return;
        if (part.start > reached)
            holders.push_back({{reached, part.start}, Holder::Idle});
        holders.push_back(span.label == Schedule::kUnknownRunner
                              ? Holder{part}
                              : Holder{part, Holder::Task, ThreadId{span.label - 1}});
        reached = part.end;
    });
    if (reached < range.end)
        holders.push_back({{reached, range.end}, Holder::Idle});
    return holders;
}

Waking CauseInputs::wakingOf(ThreadId thread, const Phase& sleep) const
{
    const Timestamp time = sleep.range.end;
    const auto emitter = sleep.waker.thread;
    if (!emitter)
        return {};
    Waking waking{.timer = timers.wakeupOf(pidOf(thread), sleep.range),
                  .cpu = labels.placeOf(sleep.waker, time).cpu};
    waking.interrupt = labels.interruptOf(sleep.waker, time);
    for (const bool softirq : {false, true}) {
        if (!hasContextFlags && !waking.interrupt && waking.cpu)
            waking.interrupt = interrupts.sourceAt(*waking.cpu, time, softirq);
    }
    const bool isOther = !threads[*emitter].idleOf && *emitter != thread;
    const bool isLoopback = isOther && waking.interrupt && waking.interrupt->name == "NET_RX" &&
                            !isHandlerThread(*emitter) && runsOwnSoftirq(interrupts, *waking.cpu, time);
    waking.byInterrupt =
        !isLoopback && (!isOther || sleep.waker.context != Waker::Task || waking.interrupt || waking.timer);
    if (!waking.byInterrupt) {
        waking.task = emitter;
        waking.isDoubtful = isLoopback || (!hasContextFlags && interrupts.cpus.empty());
    }
    return waking;
}

bool CauseInputs::hasAsked(ThreadId waiter, ThreadId other, Timestamp time) const
{
    // The other task often preempts the waiter before that can go to sleep, so look back over that too.
    Timestamp since = time;
    for (int steps = 0; steps < 4; ++steps) {
        const Phase phase = schedule.phaseAt(waiter, since - 1ns);
        if (phase.state != State::Running && phase.state != State::Preempted)
            break;
        since = phase.range.start;
    }
    bool hasWoken = false;
    schedule.of(other).waits.forEach({since, time + 1ns}, [&](const Span& span) {
        const Phase phase = Phase::unpacked(span);
        hasWoken |= span.start >= since && phase.state == State::Woken && phase.waker.thread == waiter &&
                    phase.waker.context != Waker::HardIrq;
    });
    return hasWoken;
}

std::optional<LoggedEvent> CauseInputs::lastOf(ThreadId thread, std::string_view names, Timestamp time,
                                               Duration lookBack) const
{
    return events.last({names, upTo(time, lookBack).clippedTo(threads.tenure(thread)), {}, pidOf(thread)});
}

} // namespace tracefin::latency
