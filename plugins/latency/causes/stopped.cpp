// A signal or a debugger had stopped the task, or its cgroup was frozen.

#include "plugins/latency/cause.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace stopped {

constexpr std::array kFreezerFrames{"do_freezer_trap", "__refrigerator"};
constexpr Need kSignalEvents{"signal_generate", "-e signal:signal_generate"};

/// SIGSTOP, SIGTSTP, SIGTTIN and SIGTTOU have these numbers on all but a few architectures.
std::optional<LoggedEvent> stopSignalOf(const CauseInputs& inputs, const Segment& segment)
{
    const Thread& thread = inputs.threads[segment.thread];
    return inputs.events.last({"signal_generate", upTo(segment.phase.range.start, 1s)},
                              [&](const LoggedEvent& event) {
                                  const Pid target{static_cast<int32_t>(event.number("pid"))};
                                  return event.number("sig") >= 19 && event.number("sig") <= 22 &&
                                         (target == thread.pid || target == thread.process);
                              });
}

/// The thaw wakes the task from within the write to cgroup.freeze.
std::optional<LoggedEvent> thawOf(const CauseInputs& inputs, const Segment& segment)
{
    if (!segment.waking.task)
        return std::nullopt;
    return inputs.events.last(
        {"cgroup_unfreeze", upTo(segment.phase.range.end, 2ms), {}, inputs.pidOf(*segment.waking.task)});
}

std::optional<LoggedEvent> freezeBefore(const CauseInputs& inputs, const Segment& segment,
                                        const std::optional<LoggedEvent>& thaw)
{
    return inputs.events.last(
        {"cgroup_freeze", upTo(segment.phase.range.start, 1s)},
        [&](const LoggedEvent& event) { return !thaw || event.number("id") == thaw->number("id"); });
}

void claim(const CauseInputs& inputs, const Segment& segment, std::vector<Claim>& claims)
{
    std::optional<LoggedEvent> order;
    if (segment.is(sched::State::Stopped)) {
        order = stopSignalOf(inputs, segment);
    } else if (segment.isAsleep()) {
        const auto thaw = thawOf(inputs, segment);
        order = freezeBefore(inputs, segment, thaw);
        if (!(thaw && order) && !segment.site.hasFrame(kFreezerFrames))
            return;
    } else {
        return;
    }
    const auto sender =
        order ? inputs.threads.find((*order)->pid, (*order)->time, order->cpu()) : segment.waking.task;
    claims.push_back({.range = segment.range, .blamed = sender, .isInferred = !order && sender});
}

CauseText describe(const Case& the)
{
    const Segment& segment = the.segment;
    const bool isSignal = segment.is(sched::State::Stopped);
    const auto thaw = isSignal ? std::nullopt : thawOf(the.inputs, segment);
    const auto order = isSignal ? stopSignalOf(the.inputs, segment) : freezeBefore(the.inputs, segment, thaw);
    CallSite site = segment.site;
    std::ranges::copy(evidenceOf({order, thaw}), std::back_inserter(site.evidence));
    const std::string by =
        !the.claim.blamed ? ""
        : !order          ? fmt::format(", until {} let it go on", the.culprit())
        : isSignal        ? fmt::format(", by signal {} from {}", order->number("sig"), the.culprit())
                          : fmt::format(", with the cgroup {}, by {}", order->text("path"), the.culprit());
    return {.detail = isSignal ? "stopped" : "frozen",
            .sentence = fmt::format("{} was {} for {}{}.", the.who(), isSignal ? "stopped" : "frozen",
                                    the.amount, by),
            .evidence = site.evidence,
            .stack = site.stack,
            .needs = {isSignal ? kSignalEvents
                               : Need{"cgroup_freeze", "-e cgroup:cgroup_freeze -e cgroup:cgroup_unfreeze"}}};
}

} // namespace stopped

Cause stoppedCause()
{
    return {"stopped", 70, Ink::Stopped, stopped::claim, stopped::describe};
}

} // namespace tracefin::latency
