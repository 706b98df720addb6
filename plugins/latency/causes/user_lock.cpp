// The task waited for a mutex of its program or a lock on a file, and the path goes on along the task that
// let it go. A futex call proves that, and so does a priority that the holder inherits. Without them, a lock
// is inferred only where a real-time task is woken, out of its habit, by a lesser task that was busy from the
// start and that it had not asked for anything.

#include "plugins/latency/cpu_queues.h"
#include "plugins/shared/futex.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace user_lock {

/// The futex's address, if the call is a wait for a lock.
std::optional<int64_t> lockIn(const CallSite& site)
{
    if (!site.syscallName.starts_with("futex"))
        return std::nullopt;
    const LoggedEvent& call = *site.syscall;
    const Value packed = call.field("args").value(*call);
    const auto* list = std::get_if<NumberList>(&packed);
    const std::vector<int64_t> arguments =
        list ? list->numbers : std::vector{call.number("uaddr"), call.number("op"), call.number("val")};
    return arguments.size() >= 3 &&
                   sched::isLockWait(static_cast<int32_t>(arguments[1]), static_cast<int32_t>(arguments[2]))
               ? std::optional(arguments[0])
               : std::nullopt;
}

/// fcntl sleeps only for a lock on a file.
bool isFileLock(const CallSite& site)
{
    constexpr std::array kFrames{"*locks_lock_*_wait", "fcntl_setlk*", "do_lock_file_wait", "*_sys_flock"};
    return site.syscallName == "flock" || site.syscallName.starts_with("fcntl") || site.hasFrame(kFrames);
}

/// A thread wakes its joiner as it exits.
bool isJoin(const CauseInputs& inputs, ThreadId waker, Timestamp woken)
{
    const sched::History& history = inputs.schedule.of(waker);
    return std::min(history.exit, history.known.end) <= woken + 1ms;
}

bool maySleepOnLock(const CauseInputs& inputs, const Segment& segment, ThreadId holder)
{
    const auto [start, end] = segment.phase.range;
    const int waiting =
        std::min(segment.priority,
                 segment.lockWaiter ? inputs.priorityAt(*segment.lockWaiter, start) : segment.priority);
    return !segment.waking.isDoubtful && !segment.isUsual && isRealTime(waiting) &&
           inputs.priorityAt(holder, start) > waiting && !inputs.isHousekeeper(segment.thread) &&
           !inputs.isHandlerThread(segment.thread) && !inputs.isHousekeeper(holder) &&
           isBusyAt(inputs, holder, start) && !inputs.hasAsked(segment.thread, holder, start) &&
           !isJoin(inputs, holder, end);
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    const auto holder = segment.waking.task;
    if (!segment.is(sched::State::Sleeping) || !holder)
        return;
    const CallSite& site = segment.site;
    const auto inherited = inputs.schedule.of(*holder).priorityAt(middleOf(segment.phase.range));
    const bool isProved = lockIn(site) || isFileLock(site) ||
                          (inherited.isBoost && inherited.value == segment.priority &&
                           inherited.since >= segment.phase.range.start - kOrdinaryLatency);
    if (isProved || (!inputs.events.has(kFutexEvents.names) && maySleepOnLock(inputs, segment, *holder)))
        claims.push_back({.range = segment.range,
                          .blamed = holder,
                          .isInferred = !isProved,
                          .follow = holder,
                          .isLock = true});
}

CauseText describe(const Case& the)
{
    const ThreadId holder = *the.claim.blamed;
    CallSite site = the.segment.site;
    const auto address = lockIn(site);
    std::ranges::copy(the.inputs.siteAt(holder, the.segment.phase.range.end).evidence,
                      std::back_inserter(site.evidence));
    const sched::Phase middle = the.inputs.schedule.phaseAt(holder, middleOf(the.claim.range));
    const std::string doing = middle.range.length() < the.claim.range.length() / 2 ? ""
                              : middle.state == sched::State::Running              ? " while it computed"
                              : middle.isRunnable()
                                  ? ""
                                  : " while it slept" + the.inputs.siteOf(holder, middle).words();
    return {
        .detail = "lock of " + the.label(holder),
        .sentence = fmt::format("{} held {}{}, for {}.", the.culprit(),
                                address ? fmt::format("the lock at {:#x}", static_cast<uint64_t>(*address))
                                : isFileLock(site) ? "a lock on a file"
                                                   : "a lock",
                                doing, the.amount),
        .advice = fmt::format("Shorten what {} does while it holds the lock, and do not let it sleep there.",
                              the.label(holder)),
        .evidence = site.evidence,
        .stack = site.stack,
        .needs = {kFutexEvents}};
}

} // namespace user_lock

Cause userLockCause()
{
    return {"user_lock", 66, Ink::Blocked, user_lock::claim, user_lock::describe};
}

} // namespace tracefin::latency
