#include "model/query/slices.h"

#include <queue>

namespace tracefin {
namespace {

/// Reads a layer a stretch at a time, since a SpanList pushes its spans and a merge has to pull them.
class LayerReader {
public:
    LayerReader(const SpanLayer& layer, TimeRange range) : m_layer(&layer), m_rest(range) {}

    Slice slice() const { return {m_spans[m_next], m_layer}; }
    bool next()
    {
        if (++m_next < m_spans.size())
            return true;
        m_spans.clear();
        m_next = 0;
        while (m_spans.empty() && !m_rest.empty())
            readStretch();
        return !m_spans.empty();
    }

private:
    void readStretch()
    {
        constexpr size_t kUsualCount = 1024;
        const auto first = m_layer->spans->from(m_rest.start);
        const Timestamp end =
            first && first->start < m_rest.end - m_stretch ? first->start + m_stretch : m_rest.end;
        m_layer->spans->forEach({m_rest.start, end}, [&](const Span& span) {
            if (m_isFirst || span.start >= m_rest.start)
                m_spans.push_back(span);
        });
        m_isFirst = false;
        m_rest.start = end;
        m_stretch =
            std::clamp<Duration>(m_spans.size() < kUsualCount ? 2 * m_stretch : m_stretch / 2, 1us, 1000h);
    }

    const SpanLayer* m_layer;
    TimeRange m_rest;
    Duration m_stretch = 100us;
    bool m_isFirst = true;
    std::vector<Span> m_spans;
    size_t m_next = 0;
};

void listSlices(const Document& document, const Lane& lane, TimeRange range, const TableSource::RowSink& sink)
{
    const Thread* thread = lane.thread ? &document.threads()[*lane.thread] : nullptr;
    forEachSlice(lane, range, [&](const Slice& slice) {
        const Span& span = slice.span;
        if (range.contains(span.start))
            sink({{nanos(span.start), nanos(span.duration), slice.name(), int64_t{slice.layer->depth},
                   lane.title, thread ? Value(int64_t{raw(thread->pid)}) : Value(),
                   thread ? Value(std::string(thread->nameAt(span.start))) : Value(),
                   lane.cpu ? Value(int64_t{raw(*lane.cpu)}) : Value()}});
    });
}

} // namespace

std::vector<Lane> lanesIn(const Document& document, const Scope& scope)
{
    std::vector<Lane> lanes = document.lanes();
    for (const ThreadId thread : document.threads().ids()) {
        if (scope.has(thread))
            std::ranges::move(document.threadLanes(thread), std::back_inserter(lanes));
    }
    for (Lane& lane : lanes)
        std::erase_if(lane.layers,
                      [](const SpanLayer& layer) { return layer.kind == SpanLayer::Kind::State; });
    std::erase_if(lanes, [&](const Lane& lane) {
        const bool isOutside = lane.thread ? !scope.has(*lane.thread)
                               : lane.cpu  ? !scope.has(*lane.cpu) || scope.threads
                                           : false;
        return isOutside || (lane.layers.empty() && lane.counters.empty());
    });
    return lanes;
}

bool isCpuLane(const Lane& lane)
{
    return lane.cpu && lane.id == cpuLaneId(*lane.cpu);
}

void forEachSlice(const Lane& lane, TimeRange range, const std::function<void(const Slice&)>& visit)
{
    std::vector<LayerReader> readers;
    using Turn = std::tuple<Timestamp, bool, int, size_t>; // Start, whether it has a length, depth, reader.
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> waiting;
    const auto offer = [&](size_t reader) {
        if (!readers[reader].next())
            return;
        const Slice slice = readers[reader].slice();
        waiting.emplace(slice.span.start, slice.span.duration > 0ns, slice.layer->depth, reader);
    };
    for (const SpanLayer& layer : lane.layers) {
        readers.emplace_back(layer, range);
        offer(readers.size() - 1);
    }
    while (!waiting.empty()) {
        const size_t reader = std::get<size_t>(waiting.top());
        waiting.pop();
        visit(readers[reader].slice());
        offer(reader);
    }
}

TableInfo slicesTable()
{
    return {"slices",
            "",
            "a call, a marker, a track event, an interrupt or a transfer, track by track",
            {{"ts_ns", "", Column::Time},
             {"duration_ns", "", Column::Length},
             {"name", "", Column::Text},
             {"depth", "", Column::Id},
             {"track", "", Column::Text},
             {"pid", "", Column::Id},
             {"comm", "", Column::Text},
             {"cpu", "", Column::Id}},
            TableInfo::RowKind::ThreadOccurrence};
}

TableSource sliceRows(const Document& document)
{
    return {[&document](const Scope& scope, const TableSource::RowSink& sink) {
        for (const Lane& lane : lanesIn(document, scope)) {
            if (!isCpuLane(lane))
                listSlices(document, lane, scope.range, sink);
        }
    }};
}

} // namespace tracefin
