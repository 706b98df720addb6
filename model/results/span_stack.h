#pragma once

#include "model/results/lane.h"

namespace tracefin {

/// Spans that may overlap, each in the first row that has room for it.
/// Those that find none share one last row, where only their ends show, so that a lane's height has a bound.
class SpanStack {
public:
    explicit SpanStack(size_t mostRows = 8) : m_mostRows(mostRows) {}

    /// In the order of their starts, or of their ends. `arena` must outlive the stack.
    void add(Arena& arena, const Span& span);
    /// Call once, after the last add and before any reading.
    void seal(Arena& arena);

    /// Visits the spans that start within `range`, whole, in no particular order.
    void forEach(TimeRange range, const std::function<void(const Span&)>& visit) const;
    /// Adds its rows below those that `lane` has. `owner` keeps the stack alive.
    void addTo(Lane& lane, const std::shared_ptr<const void>& owner,
               const std::shared_ptr<const SpanLegend>& legend) const;

private:
    struct SpanRow {
        Timestamp end = kMinTime;
        SpanList spans;
    };

    size_t m_mostRows;
    std::vector<SpanRow> m_rows;
    std::vector<Span> m_overflow;
    /// Each `detail` is an index into m_overflow.
    SpanRow m_overflowEnds;
};

} // namespace tracefin
