// The task's group had used up its CPU quota. The task is runnable, but the scheduler passes it over, even
// for the idle task, until the timer of the group's next period.

#include "plugins/latency/cpu_queues.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace cgroup_throttled {

constexpr Duration kUsualPeriod = 100ms;
constexpr Duration kLeastIdle = 500us;
/// If the CPU is busy, a task that is let go again waits for the next tick.
constexpr Duration kLongestTick = 11ms;

std::optional<LoggedEvent> refillIn(const CauseInputs& inputs, const Segment& segment)
{
    const TimeRange wait = segment.phase.range;
    return timerExpiry(inputs, "sched_cfs_period_timer", upTo(wait.end, kLongestTick).clippedTo(wait));
}

/// Of the tasks that were held back with this one, that which had run the most.
std::optional<ThreadId> spenderOf(const CauseInputs& inputs, const Segment& segment, Timestamp refill)
{
    const Duration waited = refill - segment.phase.range.start;
    std::map<ThreadId, Duration> spent;
    for (const Cpu cpu : inputs.cpus) {
        for (const Holder& holder :
             inputs.holdersOf(cpu, {refill - std::max(kUsualPeriod, 2 * waited), refill})) {
            if (holder.kind == Holder::Task && !isRealTime(inputs.priorityOf(holder)))
                spent[holder.thread] += holder.range.length();
        }
    }
    std::erase_if(spent, [&](const auto& entry) {
        const sched::Phase phase = inputs.schedule.phaseAt(entry.first, refill - 1ns);
        return !phase.isRunnable() || refill - phase.range.start < waited / 2;
    });
    const auto most = largestIn(spent);
    return most != spent.end() && most->second >= 1ms ? std::optional(most->first) : std::nullopt;
}

/// Nothing but a quota makes the fair scheduler leave a CPU idle under a task that it has just taken off it.
bool wasLeftForIdle(const CauseInputs& inputs, ThreadId thread, Timestamp time)
{
    const sched::Phase wait = inputs.schedule.phaseAt(thread, time);
    if (wait.state != sched::State::Preempted)
        return false;
    const auto [cpu, queued] = inputs.schedule.queuesDuring(thread, wait).front();
    return cpu == inputs.schedule.phaseAt(thread, wait.range.start - 1ns).cpu &&
           queued.length() >= kLeastIdle && inputs.holderAt(cpu, queued.start).kind == Holder::Idle;
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.phase.isRunnable() || isRealTime(segment.priority) || segment.range.length() < 1ms)
        return;
    const auto refill = refillIn(inputs, segment);
    if (!refill && inputs.timers.areRecorded && inputs.hasSymbols)
        return;
    const Timestamp end = refill ? (*refill)->time : segment.range.end;
    const bool stoodIdle = std::ranges::any_of(segment.holders, [&](const Holder& holder) {
        return holder.kind == Holder::Idle && holder.range.clippedTo({kMinTime, end}).length() >= kLeastIdle;
    });
    // The fair scheduler gives every task a turn soon, unless there are very many.
    const bool isPassedOver =
        end - segment.phase.range.start > kLongestTurn && longestHolderOf(segment) > kLongestTurn / 2 &&
        std::ranges::any_of(segment.holders, [&](const Holder& holder) {
            return isPeer(inputs, segment, holder) && inputs.priorityOf(holder) >= segment.priority;
        });
    if (!stoodIdle && !isPassedOver)
        return;
    // Without the timer, the others of the group may be running again before this task is.
    const Timestamp moment = refill ? end : end - std::min(kLongestTick, segment.range.length() / 4);
    const auto spender = spenderOf(inputs, segment, moment);
    const bool hasWitness = spender && wasLeftForIdle(inputs, *spender, moment - 1ns);
    // The timer may be that of another group, which a long wait merely happens to meet.
    if (refill || hasWitness)
        claims.push_back({.range = {segment.range.start, end},
                          .blamed = spender,
                          .isInferred = !refill || (!stoodIdle && !hasWitness)});
}

CauseText describe(const Case& the)
{
    const auto spender = the.claim.blamed;
    return {.detail = "quota used up",
            .sentence =
                fmt::format("{} was throttled for {}, because {} had used up the CPU quota of its cgroup.",
                            the.who(), the.amount,
                            !spender                        ? "some task"
                            : spender == the.segment.thread ? "it"
                                                            : the.culprit()),
            .advice = "Raise the group's cpu.max, or move the busy task to another group. Its cpu.stat "
                      "counts the throttling.",
            .evidence = evidenceOf(
                {the.inputs.events.last({"sched_switch", upTo(the.claim.range.start, 1ms), the.segment.cpu}),
                 refillIn(the.inputs, the.segment)}),
            .needs = {kTimerEvents}};
}

} // namespace cgroup_throttled

Cause cgroupThrottledCause()
{
    return {"cgroup_throttled", 30, Ink::Stopped, cgroup_throttled::claim, cgroup_throttled::describe};
}

} // namespace tracefin::latency
