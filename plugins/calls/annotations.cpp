#include "plugins/calls/annotations.h"

#include "model/calls/nesting_cursor.h"
#include "plugins/shared/schedule.h"

namespace tracefin::calls {
namespace {

Timestamp middleOf(const Span& span)
{
    return span.start + span.duration / 2;
}

/// `path` is the last call that starts before the span's middle, with its callers.
std::optional<Annotation> fitted(Span span, const std::vector<Span>& path, Timestamp nextCall)
{
    const auto holds = [&](const Span& call) {
        return middleOf(span) < call.end() ||
               (middleOf(span) == call.end() && call.detail & CallBits::NoExit);
    };
    const auto callee = std::ranges::partition_point(path, holds);
    // What follows an exec belongs to the next program.
    if (callee == path.begin() || callee[-1].detail & CallBits::Abandoned)
        return std::nullopt;
    const Span& caller = callee[-1];
    const TimeRange room{callee == path.end() ? caller.start : callee->end(),
                         std::min(caller.end(), nextCall)};
    const TimeRange range = span.range().clippedTo(room);
    return Annotation{{range.start, range.length(), span.label, span.detail},
                      static_cast<uint32_t>(callee - path.begin()),
                      FunctionId{caller.label}};
}

} // namespace

void placeAnnotations(std::vector<Span> spans, ThreadCalls& thread)
{
    std::ranges::stable_sort(spans, {}, middleOf);
    std::vector<Span> path;
    NestingCursor cursor(thread, {}, false);
    Call call;
    bool hasCall = !spans.empty() && cursor.next(call);
    for (const Span& span : spans) {
        for (; hasCall && call.span.start <= middleOf(span); hasCall = cursor.next(call)) {
            path.resize(call.level);
            path.push_back(call.span);
            if (call.span.end() < middleOf(span))
                cursor.skipCallees(call);
        }
        if (const auto annotation = fitted(span, path, hasCall ? call.span.start : kMaxTime))
            thread.annotations.push_back(*annotation);
    }
    std::ranges::stable_sort(thread.annotations, {}, [](const Annotation& annotation) {
        return std::pair(annotation.span.start, annotation.span.end());
    });
}

std::vector<Span> offCpuSpans(const sched::Schedule& schedule, ThreadId thread, TimeRange range)
{
    const sched::History& history = schedule.of(thread);
    std::vector<Span> waits;
    history.waits.forEach(range, [&](const Span& wait) { waits.push_back(wait); });

    std::vector<Span> spans;
    auto wait = waits.begin();
    std::optional<Timestamp> left;
    history.runs.forEach(range, [&](const Span& run) {
        if (left && *left < run.start) {
            bool isKnown = true;
            FunctionId kind = FunctionId::Sleep;
            for (; wait != waits.end() && wait->start < run.start; ++wait) {
                const sched::Phase phase = sched::Phase::unpacked(*wait);
                isKnown &= phase.state != sched::State::Unknown && !phase.crossesLoss;
                kind = wait->start == *left && phase.state == sched::State::Preempted ? FunctionId::Preemption
                                                                                      : kind;
            }
            if (isKnown)
                spans.push_back({*left, run.start - *left, raw(kind)});
        }
        left = run.end();
    });
    return spans;
}

} // namespace tracefin::calls
