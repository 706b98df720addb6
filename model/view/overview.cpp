#include "model/view/overview.h"

#include "model/query/slices.h"
#include "model/view/sketch.h"

namespace tracefin {
namespace {

void addLoad(const SpanLayer& layer, const Viewport& viewport, std::vector<float>& load)
{
    const SpanSketch sketch = sketchSpans(*layer.spans, viewport);
    const auto isKnown = [&](uint32_t label) { return layer.legend->look(label).ink != Ink::Unknown; };
    for (size_t bin = 0; bin < sketch.columns.size(); ++bin)
        load[bin] += sketch.columns[bin].longest >= 0 && isKnown(sketch.columns[bin].label)
                         ? sketch.columns[bin].busy
                         : 0;
    for (const Span& bar : sketch.bars) {
        const double left = std::max(viewport.x(bar.start), 0.0);
        const double right = std::min<double>(viewport.x(bar.end()), kOverviewBins);
        for (auto bin = static_cast<int>(left); bin < right && isKnown(bar.label); ++bin)
            load[static_cast<size_t>(bin)] +=
                static_cast<float>(std::min<double>(right, bin + 1) - std::max<double>(left, bin));
    }
}

} // namespace

std::vector<float> loadOver(const Workspace& workspace, const Progress& progress)
{
    std::vector<float> load(kOverviewBins);
    std::vector<EventList::Part> parts;
    float full = 0;
    for (size_t index = 0; index < workspace.traces().size(); ++index) {
        const OpenTrace& trace = workspace.traces()[index];
        parts.push_back({trace.document, nullptr, trace.offset});
        for (const Lane& lane : workspace.lanesOf(index)) {
            progress.check();
            if (isCpuLane(lane) && !lane.layers.empty()) {
                addLoad(lane.layers.front(), {workspace.range().shifted(-trace.offset), kOverviewBins}, load);
                ++full;
            }
        }
    }
    if (full == 0) {
        std::ranges::transform(densityOver(EventList(parts), workspace.range(), progress), load.begin(),
                               [](int64_t count) { return static_cast<float>(count); });
        full = std::max(std::ranges::max(load), 1.0F);
    }
    for (float& bin : load)
        bin /= full;
    return load;
}

std::vector<int64_t> densityOver(const EventList& events, TimeRange range, const Progress& progress)
{
    const Viewport viewport{range, kOverviewBins};
    std::vector<int64_t> counts;
    for (int64_t before = 0; counts.size() < kOverviewBins;) {
        progress.check();
        const int64_t upTo = counts.size() + 1 == kOverviewBins
                                 ? events.size()
                                 : raw(events.rowAt(viewport.time(static_cast<double>(counts.size() + 1))));
        counts.push_back(upTo - std::exchange(before, upTo));
    }
    return counts;
}

} // namespace tracefin
