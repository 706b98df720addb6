#include "plugins/track_events/layout.h"

namespace tracefin::trackevent {
namespace {

bool isOpen(const Span& slice)
{
    return slice.detail == TrackSlices::NeverEnds;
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

bool Layout::Rows::nest(const Span& span)
{
    while (m_depth > 0 && m_ends[m_depth - 1] <= span.start)
        --m_depth;
    if (m_depth == kMostRows || (m_depth > 0 && m_ends[m_depth - 1] < span.end()))
        return false;
    append(m_depth++, span);
    return true;
}

bool Layout::Rows::fit(const Span& span)
{
    const auto row = static_cast<size_t>(
        std::ranges::find_if(m_ends, [&](Timestamp end) { return end <= span.start; }) - m_ends.begin());
    if (row < kMostRows)
        append(row, span);
    return row < kMostRows;
}

void Layout::Rows::giveTo(Track& track)
{
    for (SpanList& row : m_rows) {
        row.seal(m_arena);
        track.rows.push_back(std::make_shared<const SpanList>(std::move(row)));
    }
}

void Layout::Rows::append(size_t row, const Span& span)
{
    if (row == m_rows.size()) {
        m_rows.emplace_back();
        m_ends.emplace_back();
    }
    m_rows[row].append(m_arena, span);
    m_ends[row] = span.end();
}

Span& Layout::add(const Span& slice)
{
    constexpr size_t kPlacedAtOnce = 64;
    if (m_held.size() >= m_nextCheck) {
        placeBefore(slice.start, false);
        m_nextCheck = 2 * m_held.size() + kPlacedAtOnce;
    }
    return m_held.emplace_back(slice);
}

void Layout::placeBefore(Timestamp time, bool evenOpenOnes)
{
    auto first = m_held.begin();
    while (first != m_held.end() && first->start < time) {
        auto end = first;
        while (end != m_held.end() && end->start == first->start && (evenOpenOnes || !isOpen(*end)))
            ++end;
        if (end != m_held.end() && end->start == first->start)
            break;
        // A writer of complete events puts a slice after those within it, which matters where they start
        // together.
        if (std::next(first) != end)
            std::stable_sort(
                first, end, [](const Span& one, const Span& other) { return one.duration > other.duration; });
        for (; first != end; ++first) {
            m_lastEnd = std::max(m_lastEnd, first->end());
            m_leftOut += (m_nests && m_nested.nest(*first)) || m_loose.fit(*first) ? 0 : 1;
        }
    }
    m_held.erase(m_held.begin(), first);
}

void Layout::finish(Timestamp end, Track& track, TrackData& data)
{
    end = std::max(end, m_lastEnd);
    for (const Span& slice : m_held)
        end = std::max(end, slice.end());
    for (Span& slice : m_held) {
        data.neverEnded += isOpen(slice) ? 1 : 0;
        slice.duration = isOpen(slice) ? end - slice.start : slice.duration;
    }
    placeBefore(Timestamp::max(), true);
    m_nested.giveTo(track);
    track.nestedRows = track.rows.size();
    m_loose.giveTo(track);
    m_instants.giveTo(track);
    data.tooDeep += m_leftOut;
}

void joinFlows(std::vector<FlowPoint> points, TrackData& data)
{
    std::ranges::stable_sort(points, {}, &FlowPoint::flow);
    std::optional<SliceKey> last;
    bool hasEnded = false;
    for (uint64_t flow = 0; const FlowPoint& point : points) {
        // Several slices may each take in what one has sent out.
        const bool fansOut = point.role == FlowPoint::Ends && point.binding == FlowPoint::Starting;
        if (std::exchange(flow, point.flow) != point.flow || point.role == FlowPoint::Starts ||
            (hasEnded && !fansOut))
            last.reset();
        const SliceKey slice = sliceAt(point, data.tracks[point.track]);
        if (last && last != slice)
            data.flowsOut.push_back(
                {*last, slice,
                 slice.start >= last->start ? slice.start : std::max(point.eventTime, last->start)});
        hasEnded = point.role == FlowPoint::Ends;
        last = hasEnded ? last : slice;
    }
    data.flowsIn = data.flowsOut;
    std::ranges::stable_sort(data.flowsOut, {}, &Flow::from);
    std::ranges::stable_sort(data.flowsIn, {}, &Flow::to);
}

} // namespace tracefin::trackevent
