#pragma once

// What lies under the pointer.

#include "model/query/event_list.h"

namespace tracefin {

struct PickedSpan {
    Span span;
    std::shared_ptr<const SpanLegend> legend;
    int depth = 0;
};

/// The span at `time` among the lane's layers of these depths, the deepest first. Failing that, the nearest
/// within `slack`, since a span may be thinner than the pointer.
std::optional<PickedSpan> pickSpan(const Lane& lane, int shallowest, int deepest, Timestamp time,
                                   Duration slack);

/// The stretch of baseline around `time`, between two spans.
std::optional<Span> baselineAt(const Lane& lane, Timestamp time, Timestamp traceEnd);

/// The span that is `range`, or for a point in time the one that it lies in.
std::optional<PickedSpan> spanAt(const Lane& lane, TimeRange range, Timestamp traceEnd);

/// The selected event that is nearest to `time`, within `slack`, on a CPU or involving a thread.
/// Times are the trace's own.
std::optional<EventRef> pickEvent(const EventList& events, size_t part, std::optional<Cpu> cpu,
                                  std::optional<ThreadId> thread, Timestamp time, Duration slack);

} // namespace tracefin
