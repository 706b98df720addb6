// Real-time tasks had used up their share of the CPU, so it went to an ordinary task or stood idle. Up to
// Linux 6.11 that is RT throttling; from 6.12 on the fair server does it. Either way a real-time task leaves
// the CPU while it is still runnable, and no real-time task follows it, which the scheduler does for no other
// reason.

#include "plugins/latency/cpu_queues.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace rt_throttled {

constexpr Duration kUsualPeriod = 1s;

bool isRealTimeHolder(const CauseInputs& inputs, const Holder& holder)
{
    return holder.kind == Holder::Task && isRealTime(inputs.priorityOf(holder)) &&
           inputs.priorityOf(holder) >= 0 && !inputs.isNamed(holder.thread, "migration/");
}

struct Throttling {
    Timestamp since;
    ThreadId spender{};
    bool isInferred = false;
};

std::optional<Throttling> throttlingAt(const CauseInputs& inputs, const Segment& segment, Timestamp time)
{
    const auto before = inputs.holdersOf(segment.cpu, upTo(time, kUsualPeriod));
    const auto last =
        std::find_if(before.rbegin(), before.rend(), std::bind_front(isRealTimeHolder, std::cref(inputs)));
    if (last == before.rend())
        return std::nullopt;
    const Timestamp since = last->range.end;
    const sched::Phase left = inputs.schedule.phaseAt(last->thread, since);
    const bool staysQueued =
        left.state == sched::State::Preempted && left.range.length() >= kOrdinaryLatency &&
        isRealTime(inputs.priorityAt(last->thread, since)) &&
        inputs.schedule.queuesDuring(last->thread, left).front().second.length() >= kOrdinaryLatency;
    const bool isRefilled =
        timerExpiry(inputs, "sched_rt_period_timer", upTo(segment.phase.range.end, 200us)).has_value();
    std::map<ThreadId, Duration> spent;
    Duration total{};
    Duration seen{};
    for (const Holder& holder : before) {
        const Duration length = holder.range.clippedTo({inputs.schedule.range.start, since}).length();
        seen += holder.kind == Holder::Unknown ? 0ns : length;
        if (isRealTimeHolder(inputs, holder)) {
            spent[holder.thread] += length;
            total += length;
        }
    }
    // The share is 95% unless someone has lowered it, and nobody sets it to nearly nothing.
    if ((!staysQueued && !isRefilled) || total < seen / 20)
        return std::nullopt;
    return Throttling{since, largestIn(spent)->first, !isRefilled && total < seen / 2};
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    if (!segment.phase.isRunnable() || !isRealTime(segment.priority) || segment.priority < 0 ||
        segment.range.length() < 1ms)
        return;
    std::vector<TimeRange> lost;
    for (const Holder& holder : segment.holders) {
        if (holder.kind == Holder::Idle ||
            (holder.kind == Holder::Task && !isRealTime(inputs.priorityOf(holder))))
            lost.push_back(holder.range);
    }
    const auto longest = std::ranges::max_element(lost, {}, &TimeRange::length);
    if (longest == lost.end() || longest->length() < kOrdinaryLatency)
        return;
    if (const auto throttling = throttlingAt(inputs, segment, longest->start)) {
        for (const TimeRange range : lost)
            claims.push_back({.range = range.clippedTo({throttling->since, kMaxTime}),
                              .blamed = throttling->spender,
                              .isInferred = throttling->isInferred});
    }
}

CauseText describe(const Case& the)
{
    const TimeRange range = the.claim.range;
    const auto throttling = throttlingAt(the.inputs, the.segment, range.start);
    const Timestamp since = throttling ? throttling->since : range.start;
    const auto server = timerExpiry(the.inputs, "dl_*_timer", upTo(since, 1ms));
    const auto refill =
        timerExpiry(the.inputs, "sched_rt_period_timer", upTo(the.segment.phase.range.end, 1ms));
    const char* how = refill   ? "RT throttling"
                      : server ? "The fair server"
                               : "RT throttling, or from Linux 6.12 the fair server,";
    return {.detail = "real-time share used up",
            .sentence = fmt::format(
                "{} took CPU {} from real-time tasks for {}, because {} had used up their share of it.", how,
                the.cpu(), the.amount, the.culprit()),
            .advice = fmt::format(
                "Make {} sleep now and then, or run it as an ordinary task. The limit is in {}.",
                the.label(*the.claim.blamed),
                server && !refill ? "/sys/kernel/debug/sched/fair_server" : "sched_rt_runtime_us"),
            .evidence = evidenceOf(
                {server, the.inputs.events.first({"sched_switch", {since, since + 1ns}, the.segment.cpu}),
                 refill})};
}

} // namespace rt_throttled

Cause rtThrottledCause()
{
    return {"rt_throttled", 32, Ink::Stopped, rt_throttled::claim, rt_throttled::describe};
}

} // namespace tracefin::latency
