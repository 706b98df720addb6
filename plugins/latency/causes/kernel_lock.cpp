// The task waited for a lock in the kernel. Whoever wakes a waiter has just let the lock go, so the path goes
// on along that task. Without lock events or stacks, a lock is only inferred where that task was busy from
// the start.

#include "plugins/latency/cpu_queues.h"
#include "plugins/latency/kernel_sections.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace kernel_lock {

constexpr std::array kFrames{"*mutex_lock*",     "rwsem_down_*",  "*down_read*",       "*down_write*",
                             "__down*",          "down",          "percpu_rwsem_wait", "*rt_mutex_*lock*",
                             "rtlock_slowlock*", "rt_spin_lock*", "rt_read_lock",      "rt_write_lock",
                             "*rwbase_*lock"};
constexpr std::array kFutexFrames{"*futex*"};
constexpr Need kLockEvents{"contention_begin", "-e 'lock:contention_*'"};
/// How long before a sleep its contention may have begun.
constexpr Duration kLongestSpin = 50ms;
constexpr std::string_view kEvents = "contention_begin contention_end";

std::optional<LoggedEvent> contentionAt(const CauseInputs& inputs, ThreadId thread, Timestamp time)
{
    const auto last = inputs.lastOf(thread, kEvents, time, kLongestSpin);
    return last && last->name() == "contention_begin" ? last : std::nullopt;
}

bool maySleepOnLock(const CauseInputs& inputs, const Segment& segment)
{
    const ThreadId holder = *segment.waking.task;
    const Timestamp start = segment.phase.range.start;
    return segment.is(sched::State::Uninterruptible) && !segment.waking.isDoubtful && !segment.isUsual &&
           !inputs.isHousekeeper(holder) && !inputs.isHandlerThread(holder) &&
           inputs.schedule.of(holder).parent != segment.thread && isBusyAt(inputs, holder, start) &&
           !inputs.hasAsked(segment.thread, holder, start);
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (segment.is(sched::State::Running) && !segment.waiter && segment.range.length() >= 1ms) {
        // It spins, and no event says on whom.
        for (const TimeRange range : sectionsOf(inputs, segment, kEvents, [](const LoggedEvent& event) {
                 return event.name() == "contention_begin";
             })) {
            if (range.length() >= kOrdinaryLatency)
                claims.push_back({range});
        }
    }
    if (!segment.isAsleep())
        return;
    const auto holder = segment.waking.task;
    const auto contention = contentionAt(inputs, segment.thread, segment.phase.range.start);
    const CallSite& site = segment.site;
    // A futex with priority inheritance waits on a kernel lock, but is the program's.
    if (site.hasFrame(kFutexFrames) || site.syscallName.starts_with("futex"))
        return;
    const bool isProved = contention || site.hasFrame(kFrames);
    if (isProved ||
        (holder && site.stack.empty() && !inputs.events.has(kEvents) && maySleepOnLock(inputs, segment)))
        claims.push_back({.range = segment.range,
                          .blamed = holder,
                          .isInferred = !isProved,
                          .follow = holder,
                          .isLock = true});
}

CauseText describe(const Case& the)
{
    const Segment& segment = the.segment;
    const auto contention = contentionAt(
        the.inputs, segment.thread, segment.isAsleep() ? segment.phase.range.start : the.claim.range.start);
    CallSite site =
        segment.isAsleep() ? segment.site : the.inputs.siteAt(segment.thread, the.claim.range.start);
    const std::string lock =
        contention ? "the kernel lock " + contention->text("lock_addr") : "a kernel lock";
    if (contention)
        site.evidence.push_back(contention->evidence());
    const std::string where = site.words(kFrames);
    const auto holder = the.claim.blamed;
    const CallSite held = holder ? the.inputs.siteAt(*holder, the.claim.range.end - 1ns) : CallSite();
    return {.detail = holder               ? "lock of " + the.label(*holder)
                      : segment.isAsleep() ? "waiting for a lock"
                                           : "spinning on a lock",
            .sentence = holder
                            ? fmt::format("{} held {}{} for {}.{}", the.culprit(), lock, held.words(),
                                          the.amount, where.empty() ? "" : " The wait was" + where + '.')
                            : fmt::format("{} waited for {}{} for {}.", the.who(), lock, where, the.amount),
            .advice = "Shorten what is done under that lock, or keep the two tasks from sharing it.",
            .evidence = site.evidence,
            .stack = site.stack,
            .needs = {kLockEvents, kStacks}};
}

} // namespace kernel_lock

Cause kernelLockCause()
{
    return {"kernel_lock", 64, Ink::Blocked, kernel_lock::claim, kernel_lock::describe};
}

} // namespace tracefin::latency
