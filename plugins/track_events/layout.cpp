#include "plugins/track_events/layout.h"

namespace tracefin::trackevent {
namespace {

class Rows {
public:
    explicit Rows(Arena& arena) : m_arena(arena) {}

    /// Below the slice that it lies in. Returns false if it sticks out of that.
    bool nest(const Span& span)
    {
        while (m_depth > 0 && m_ends[m_depth - 1] <= span.start)
            --m_depth;
        if (m_depth == kMostRows || (m_depth > 0 && m_ends[m_depth - 1] < span.end()))
            return false;
        append(m_depth++, span);
        return true;
    }

    /// In the first row that is free.
    bool fit(const Span& span)
    {
        const auto row = static_cast<size_t>(
            std::ranges::find_if(m_ends, [&](Timestamp end) { return end <= span.start; }) - m_ends.begin());
        if (row < kMostRows)
            append(row, span);
        return row < kMostRows;
    }

    void giveTo(Track& track)
    {
        for (SpanList& row : m_rows) {
            row.seal(m_arena);
            track.rows.push_back(std::make_shared<const SpanList>(std::move(row)));
        }
    }

private:
    void append(size_t row, const Span& span)
    {
        if (row == m_rows.size()) {
            m_rows.emplace_back();
            m_ends.emplace_back();
        }
        m_rows[row].append(m_arena, span);
        m_ends[row] = span.end();
    }

    Arena& m_arena;
    std::vector<SpanList> m_rows;
    std::vector<Timestamp> m_ends;
    size_t m_depth = 0;
};

/// A writer of complete events puts a slice after those within it, which matters where they start together.
void putOuterFirst(std::deque<Span>& slices)
{
    for (auto first = slices.begin(); first != slices.end();) {
        const auto end =
            std::find_if(first, slices.end(), [&](const Span& span) { return span.start != first->start; });
        if (std::next(first) != end)
            std::stable_sort(
                first, end, [](const Span& one, const Span& other) { return one.duration > other.duration; });
        first = end;
    }
}

/// A point outside every slice stands for itself.
SliceKey sliceAt(const FlowPoint& point, const Track& track)
{
    std::optional<Span> best;
    for (const auto& row : track.rows) {
        if (point.binding == FlowPoint::Around) {
            const auto span = row->before(point.time + 1ns);
            if (span && span->end() >= point.time && (!best || span->start >= best->start))
                best = span;
        } else if (const auto span = row->from(point.time)) {
            const bool isMeant = point.binding == FlowPoint::Next || span->label == point.label;
            if (isMeant && (!best || span->start < best->start))
                best = span;
        }
    }
    const Span span = best.value_or(Span{point.time, 0ns, point.label});
    return {point.track, span.start, span.duration, span.label};
}

} // namespace

int64_t layOut(Draft draft, Arena& arena, Track& track)
{
    putOuterFirst(draft.slices);
    Rows nested(arena);
    Rows loose(arena);
    Rows instants(arena);
    int64_t leftOut = 0;
    for (const Span& span : draft.slices)
        leftOut += (track.isThread && nested.nest(span)) || loose.fit(span) ? 0 : 1;
    for (const Span& span : draft.instants)
        instants.fit(span);
    nested.giveTo(track);
    track.nestedRows = track.rows.size();
    loose.giveTo(track);
    instants.giveTo(track);
    return leftOut;
}

void joinFlows(std::vector<FlowPoint> points, TrackBook& book)
{
    std::ranges::stable_sort(points, {}, &FlowPoint::flow);
    std::optional<SliceKey> last;
    for (uint64_t flow = 0; const FlowPoint& point : points) {
        if (std::exchange(flow, point.flow) != point.flow || point.role == FlowPoint::Starts)
            last.reset();
        const SliceKey slice = sliceAt(point, book.tracks[point.track]);
        if (last && last != slice)
            book.flowsOut.push_back({*last, slice});
        last = point.role == FlowPoint::Ends ? std::nullopt : std::optional(slice);
    }
    book.flowsIn = book.flowsOut;
    std::ranges::stable_sort(book.flowsOut, {}, &Flow::from);
    std::ranges::stable_sort(book.flowsIn, {}, &Flow::to);
}

} // namespace tracefin::trackevent
