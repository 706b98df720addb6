#include "model/view/picking.h"

namespace tracefin {
namespace {

/// A far search for a rare task would hold up the window.
constexpr int64_t kMostEventsSearched = 200'000;

} // namespace

std::optional<PickedSpan> pickSpan(const Lane& lane, int shallowest, int deepest, Timestamp time,
                                   Duration slack)
{
    std::optional<PickedSpan> best;
    Duration nearest = slack;
    for (const SpanLayer& layer : lane.layers) {
        if (layer.depth < shallowest || layer.depth > deepest)
            continue;
        for (const auto& span : {layer.spans->from(time + 1ns), layer.spans->before(time + 1ns)}) {
            const Duration distance =
                span ? std::max({span->start - time, time - span->end() + 1ns, 0ns}) : Duration::max();
            if (distance <= nearest) {
                nearest = distance;
                best = {*span, layer.legend, layer.depth};
            }
        }
    }
    return best;
}

std::optional<Span> baselineAt(const Lane& lane, Timestamp time, Timestamp traceEnd)
{
    TimeRange range = lane.baseline.clippedTo({kMinTime, traceEnd});
    for (const SpanLayer& layer : lane.layers) {
        if (layer.depth > 0)
            continue;
        const auto before = layer.spans->before(time + 1ns);
        const auto after = layer.spans->from(time + 1ns);
        range = range.clippedTo({before ? before->end() : kMinTime, after ? after->start : kMaxTime});
    }
    return lane.baselineLegend && range.contains(time) ? std::optional(Span{range.start, range.length()})
                                                       : std::nullopt;
}

std::optional<PickedSpan> spanAt(const Lane& lane, TimeRange range, Timestamp traceEnd)
{
    for (const SpanLayer& layer : lane.layers) {
        if (const auto span = layer.spans->from(range.start); span && span->range() == range)
            return PickedSpan{*span, layer.legend, layer.depth};
    }
    if (const auto picked = pickSpan(lane, 0, INT32_MAX, range.start, 0ns); picked && range.empty())
        return picked;
    const auto rest = baselineAt(lane, range.start, traceEnd);
    return rest && rest->range() == range ? std::optional(PickedSpan{*rest, lane.baselineLegend})
                                          : std::nullopt;
}

std::optional<EventRef> pickEvent(const EventList& events, size_t part, std::optional<Cpu> cpu,
                                  std::optional<ThreadId> thread, Timestamp time, Duration slack)
{
    const Document& document = *events.parts()[part].document;
    const Selection& selection = *events.parts()[part].selection;
    const Pid pid = thread ? document.threads()[*thread].pid : kIdlePid;
    std::optional<EventRef> best;
    Duration nearest = slack + 1ns;
    for (size_t index = 0; index < document.trace().streams().size(); ++index) {
        const auto id = static_cast<StreamId>(index);
        const Stream& stream = document.trace().streams()[index];
        if (cpu && document.trace().cpuOf(id) != cpu)
            continue;
        const size_t from = stream.blockFrom(time);
        const int64_t middle =
            selection.rank(id, from, from < stream.blocks.size() ? stream.blocks[from].countBefore(time) : 0);
        const int64_t reach = kMostEventsSearched / std::ssize(document.trace().streams()) + 1;
        for (const int step : {1, -1}) {
            for (int64_t rank = std::min(middle, middle + step);
                 rank >= 0 && rank < selection.count(id) && std::abs(rank - middle) <= reach; rank += step) {
                const auto [block, event] = selection.locate(id, rank);
                const Duration distance = std::chrono::abs(stream.blocks[block].time(event) - time);
                if (distance >= nearest)
                    break;
                if (!thread || stream.blocks[block].pid(event) == pid ||
                    stream.blocks[block].namedPid(event) == pid) {
                    best = {part, id, block, event};
                    nearest = distance;
                }
            }
        }
    }
    return best;
}

} // namespace tracefin
