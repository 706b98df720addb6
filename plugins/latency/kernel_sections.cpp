#include "plugins/latency/kernel_sections.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace {

/// The caller of a preemptirq event is a locking function. Its parent says more, where the kernel knows it.
std::string callerOf(const LoggedEvent& event)
{
    const std::string text = event.printed();
    const std::string_view parent = after(text, "parent=");
    const bool isKnown = !parent.empty() && !parent.starts_with("0x") && !parent.starts_with('(') &&
                         !parent.starts_with("_stext");
    std::string_view caller = isKnown ? parent : after(text, "caller=");
    caller = takeUntil(caller, ' ');
    return std::string(takeUntil(caller, '+'));
}

} // namespace

std::vector<TimeRange> sectionsOf(const CauseInputs& inputs, const Segment& segment, std::string_view names,
                                  const EventLog::Test& opens)
{
    std::vector<TimeRange> sections;
    if (!inputs.events.has(names))
        return sections;
    const auto last = inputs.lastOf(segment.thread, names, segment.range.start - 1ns);
    Timestamp since = last && opens(*last) ? segment.range.start : kMaxTime;
    const auto visit = [&](const LoggedEvent& event) {
        if (opens(event))
            since = std::min(since, event->time);
        else if (since != kMaxTime)
            sections.push_back({std::exchange(since, kMaxTime), event->time});
    };
    // A thread's events within one segment are all on its CPU, and so come in order.
    inputs.events.forEach({names, segment.range, segment.cpu, inputs.pidOf(segment.thread)}, visit);
    if (since != kMaxTime)
        sections.push_back({since, segment.range.end});
    return sections;
}

KernelSection kernelSectionOf(const Case& the, std::string_view opening, std::string_view closing)
{
    const TimeRange range = the.claim.range;
    const Timestamp middle = middleOf(range);
    const EventLog& events = the.inputs.events;
    CallSite site = the.inputs.siteAt(*the.claim.blamed, middle);
    // Its stack, if it was preempted as soon as it could be.
    const sched::Phase next = the.inputs.schedule.phaseAt(
        *the.claim.blamed, the.inputs.schedule.phaseAt(*the.claim.blamed, middle).range.end);
    if (next.state == sched::State::Preempted && next.range.start - range.end < kOrdinaryLatency)
        site.stack = the.inputs.siteOf(*the.claim.blamed, next).stack;

    const auto opened = events.last({opening, {kMinTime, middle}, the.segment.cpu});
    const auto closed =
        opened ? events.first({closing, {(*opened)->time, kMaxTime}, the.segment.cpu}) : std::nullopt;
    if (!opened || (closed && (*closed)->time < middle)) {
        constexpr std::array kExitFrames{"*preempt*",       "*unlock*",    "*irqentry*",    "*sysvec*",
                                         "*_to_user_mode*", "*interrupt*", "el1*",          "*_irq",
                                         "__irq_*",         "*_irq_exit*", "do_syscall_64", "entry_SYSCALL*"};
        return {site.words(kExitFrames), site.evidence, site.stack};
    }
    return {" in " + callerOf(*opened), evidenceOf({opened, closed}), site.stack};
}

CauseText describeMeasuredSection(const Case& the, std::string_view what, std::string_view opening,
                                  std::string_view closing)
{
    const Measurement& measured = *the.segment.measured;
    const TimeRange range = the.segment.range;
    const EventLog& events = the.inputs.events;
    const auto opened = events.first({opening, upTo(range.start, 0ns), measured.cpu});
    const auto closed = events.first({closing, upTo(range.end, 0ns), measured.cpu});
    const std::string began = opened ? callerOf(*opened) : measured.began;
    const std::string ended = closed ? callerOf(*closed) : measured.ended;
    const std::string where = began.empty()                     ? ""
                              : began == ended || ended.empty() ? " in " + began
                                                                : " from " + began + " to " + ended;
    return {.detail = fmt::format("{} off{}", what, where),
            .sentence = fmt::format("{} kept {} off{}.", the.culprit(), what, where),
            .advice = "Shorten that section of the kernel or the driver.",
            .evidence = evidenceOf(
                {opened ? opened : events.first({"*", range, measured.cpu}),
                 closed ? closed : events.last({"*", upTo(range.end, range.length()), measured.cpu})})};
}

} // namespace tracefin::latency
