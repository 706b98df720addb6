#include "plugins/latency/delay.h"

namespace tracefin::latency {
namespace {

using namespace sched;

constexpr Duration kLeastKept = 100us;
constexpr double kLeastKeptShare = 0.1;
/// Whoever sleeps at ease for more of the wait than this is no lock holder.
constexpr double kMostAsleepShare = 0.1;
/// What a thread does between waking its joiner and being gone.
constexpr Duration kExitWork = 1ms;

const History::FutexWait* futexWaitAt(const History& history, Timestamp time)
{
    const auto found = std::ranges::lower_bound(history.futexWaits, time, {}, &History::FutexWait::since);
    return found != history.futexWaits.end() && found->since == time ? &*found : nullptr;
}

/// A thread wakes its joiner as it exits. It may also unlock just before, so look at who is waiting.
bool isJoin(const Schedule& schedule, ThreadId sleeper, const Phase& sleep)
{
    const History& waker = schedule.of(*sleep.waker.thread);
    const Timestamp gone = std::min(waker.exit, waker.known.end);
    if (gone == kMaxTime)
        return false;
    Duration work{};
    for (auto run = waker.runs.before(sleep.range.end + 1ns); run && run->start < gone && work <= kExitWork;
         run = waker.runs.from(run->start + 1ns))
        work += run->range().clippedTo({sleep.range.end, gone}).length();
    if (work > kExitWork)
        return false;
    if (gone <= sleep.range.end || waker.parent)
        return gone <= sleep.range.end || waker.parent == sleeper;
    bool hasWokenItBefore = false;
    schedule.of(sleeper).waits.forEach({kMinTime, sleep.range.start}, [&](const Span& span) {
        const Waker earlier = Phase::unpacked(span).waker;
        hasWokenItBefore |= earlier.context == Waker::Task && earlier.thread == sleep.waker.thread;
    });
    return !hasWokenItBefore;
}

/// The cheap tests, before the chain is followed.
bool mayBeLockWait(const TaskLabels& labels, ThreadId thread, const Phase& sleep)
{
    const Schedule& schedule = labels.schedule();
    const History& history = schedule.of(thread);
    const auto holder = sleep.waker.thread;
    if (!holder || sleep.waker.context != Waker::Task || holder == thread || labels.threads()[*holder].idleOf)
        return false;
    if (const auto* futex = futexWaitAt(history, sleep.range.start))
        return futex->isLock;
    if (sleep.state == State::Sleeping) {
        // Without a futex call to go by, only an urgent thread that waits for a lesser one is suspect.
        const int priority = history.priorityAt(sleep.range.start).value;
        const auto lent = schedule.of(*holder).priorityAt(sleep.range.end - 1ns);
        const std::string_view name = labels.threads()[thread].nameAt(sleep.range.start);
        if (schedule.hasFutexCalls || !isRealTime(priority) || isHousekeeper(name) ||
            name.starts_with("irq/") || (lent.value <= priority && !lent.isBoost))
            return false;
    }
    return !isJoin(schedule, thread, sleep);
}

} // namespace

std::optional<Ledger::Entry> Delay::cause() const
{
    if (kind == Kind::Inversion || kind == Kind::LockWait)
        return ledger.chiefKeeper();
    const auto entries = ledger.entries();
    return entries.empty() ? std::nullopt : std::optional(entries.front());
}

std::string_view nameOf(Delay::Kind kind)
{
    constexpr std::array<std::string_view, 5> kNames{"late_wakeup", "long_preemption", "priority_inversion",
                                                     "lock_wait", "uninterruptible_wait"};
    return kNames[slot(kind)];
}

std::optional<Delay> classifyDelay(const TaskLabels& labels, ThreadId thread, const Phase& phase)
{
    const bool isBlocked = phase.state == State::Uninterruptible;
    const bool mayBeLock =
        (isBlocked || phase.state == State::Sleeping) && mayBeLockWait(labels, thread, phase);
    if (!phase.isRunnable() && !isBlocked && !mayBeLock)
        return std::nullopt;

    Delay delay{isBlocked                     ? Delay::Kind::Uninterruptible
                : phase.state == State::Woken ? Delay::Kind::LateWakeup
                                              : Delay::Kind::Preemption,
                thread, phase, Ledger(labels)};
    delay.ledger.addThread(thread, phase.range);
    if (!mayBeLock)
        return delay;

    const Schedule& schedule = labels.schedule();
    const Duration length = phase.range.length();
    const Duration kept = delay.ledger.keptTime();
    const auto keeper = delay.ledger.chiefKeeper();
    const bool isInferred = !futexWaitAt(schedule.of(thread), phase.range.start);
    const Duration unaccounted =
        delay.ledger.timeOf(Ledger::Party::Sleep) + delay.ledger.timeOf(Ledger::Party::Unknown);
    const bool holderWasKept = kept >= kLeastKept && share(kept, length) >= kLeastKeptShare &&
                               (!isInferred || share(unaccounted, length) <= kMostAsleepShare);
    const bool isInversion = holderWasKept && keeper->party == Ledger::Party::Task &&
                             schedule.of(ThreadId{keeper->id}).priorityAt(keeper->when).value >
                                 schedule.of(thread).priorityAt(phase.range.start).value;
    if (!isInversion && (!holderWasKept || isInferred))
        return isBlocked ? std::optional(delay) : std::nullopt;
    delay.kind = isInversion ? Delay::Kind::Inversion : Delay::Kind::LockWait;
    delay.isInferred = isInferred;
    return delay;
}

std::vector<TimeRange> possibleLockWaits(const TaskLabels& labels, ThreadId thread, const Scope& scope,
                                         Duration shortest)
{
    const History& history = labels.schedule().of(thread);
    const bool isEverUrgent = std::ranges::any_of(history.priorities, isRealTime, &History::Priority::value);
    if (labels.schedule().hasFutexCalls
            ? std::ranges::none_of(history.futexWaits, &History::FutexWait::isLock)
            : !isEverUrgent || isHousekeeper(labels.threads()[thread].name()))
        return {};
    std::vector<TimeRange> sleeps;
    Timestamp previousWait = kMinTime;
    history.waits.forEach({scope.range.start, kMaxTime}, [&](const Span& span) {
        const Phase wakeup = Phase::unpacked(span);
        const Timestamp earliest = std::exchange(previousWait, span.end());
        if (wakeup.state != State::Woken || wakeup.waker.context != Waker::Task ||
            span.start - earliest < shortest)
            return;
        const auto run = history.runs.before(span.start);
        if (run && run->end() >= earliest && span.start - run->end() >= shortest &&
            scope.range.contains(run->end()) && scope.has(static_cast<Cpu>(run->label)))
            sleeps.push_back({run->end(), span.start});
    });
    return sleeps;
}

bool isHousekeeper(std::string_view name)
{
    constexpr std::array kPrefixes{"migration/", "kworker/",  "ksoftirqd/",   "ktimers/",  "ktimersoftd/",
                                   "rcu_",       "rcuc/",     "rcub/",        "rcuo",      "cpuhp/",
                                   "watchdog/",  "watchdogd", "idle_inject/", "irq_work/", "posixcputmr/",
                                   "sugov:",     "psimon"};
    return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

} // namespace tracefin::latency
