#include "model/base/parallel.h"
#include "widgets/timeline/lane_painter.h"

namespace tracefin {
namespace {

LaneSketch sketchOf(const Scene& scene, const LaneBox& box)
{
    const Lane& lane = box.shown->lane;
    const size_t trace = box.shown->key.trace;
    const Viewport viewport = scene.layout.viewport.shifted(-scene.workspace.traces()[trace].offset);
    LaneSketch sketch;
    for (const SpanLayer& layer : lane.layers) {
        // Of very deep stacks, only one level for each row of pixels can be seen.
        const auto [top, bottom] = box.row(layer.depth);
        const bool canBeSeen =
            std::round(bottom) > std::round(top) && bottom > box.visible.top() && top <= box.visible.bottom();
        sketch.layers.push_back(canBeSeen ? sketchSpans(*layer.spans, viewport) : SpanSketch());
    }
    for (const auto& series : lane.counters)
        sketch.counters.push_back(sketchCounter(*series, viewport));
    if (box.tickHeight > 0)
        sketch.ticks = sketchTicks(*scene.workspace.traces()[trace].document,
                                   *scene.events.parts()[trace].selection, lane, viewport);
    return sketch;
}

/// Below the ruler, as far as the canvas lets it.
void paintBackground(Canvas canvas, const TimelineLayout& layout, const std::vector<double>& gridLines,
                     const ShownLane* lane = nullptr)
{
    const Theme& theme = Theme::current();
    const QRect plot = layout.plot;
    const bool isOfFinding = lane && lane->isOfFinding;
    const QColor band =
        isOfFinding ? mixed(theme.window, theme.accent, lane->isHeading ? 0.16F : 0.07F) : theme.window;
    const bool isHeading = lane && lane->isHeading;
    canvas.fill({0, plot.top(), plot.left(), plot.height()}, isHeading || isOfFinding ? band : theme.stripe);
    canvas.fill(plot, isHeading ? band : theme.base);
    if (isHeading && lane->remark.empty())
        return;
    const QRgb faint = mixed(theme.grid, theme.base, 0.5F).rgb();
    for (const double x : gridLines)
        canvas.fill(x, plot.top(), x + 1, plot.bottom() + 1, faint);
    canvas.fill({plot.left() - 1, plot.top(), 1, plot.height()}, theme.grid);
}

} // namespace

CounterSeries::Extent scaleOf(const Lane& lane)
{
    CounterSeries::Extent scale;
    for (const auto& series : lane.counters)
        scale.add(series->extent(0, series->size()));
    return scale;
}

void paintLanes(Canvas& canvas, const Scene& scene)
{
    const Theme& theme = Theme::current();
    const TimelineLayout& layout = scene.layout;
    std::vector<const LaneBox*> boxes;
    for (const LaneBox& box : layout.boxes) {
        if (!box.visible.isEmpty())
            boxes.push_back(&box);
    }
    const QRect whole = layout.ruler | layout.plot;
    canvas.setClip(whole);
    const std::vector<double> gridLines = paintRuler(canvas, scene.workspace, layout);
    canvas.fill({layout.plot.left() - 1, 0, 1, layout.plot.top()}, theme.grid);
    // Each lane paints its own background, so that its pixels are in cache for what goes on top.
    QRegion bare(whole);
    if (!boxes.empty())
        bare -= boxes.front()->visible | boxes.back()->visible;
    for (const QRect& rect : bare)
        paintBackground(canvas.within(rect), layout, gridLines);

    std::vector<TaskColours> colours;
    colours.reserve(scene.workspace.traces().size());
    for (const OpenTrace& trace : scene.workspace.traces())
        colours.emplace_back(trace.document->threads());
    std::vector<LaneSketch> sketches(boxes.size());
    const auto paintPixels = [&](size_t index) {
        const LaneBox& box = *boxes[index];
        const ShownLane* next = index + 1 < boxes.size() ? boxes[index + 1]->shown : nullptr;
        paintBackground(canvas.within(box.visible), layout, gridLines, box.shown);
        const bool endsFinding = box.shown->isOfFinding && (!next || !next->isOfFinding);
        if (!next || (!next->isChild && box.rect.height() > kLowestCaptioned))
            canvas.within(box.visible)
                .fill({0, box.rect.bottom(), whole.width(), 1}, endsFinding ? theme.accent : theme.grid);
        Canvas own = canvas.within(box.visible & layout.plot);
        paintLanePixels(own, scene, box, sketches[index], colours[box.shown->key.trace]);
    };
    parallelFor(boxes.size(), [&](size_t index) {
        sketches[index] = sketchOf(scene, *boxes[index]);
        if (canvas.fillsDirectly())
            paintPixels(index);
    });

    canvas.painter().setFont(smallFont());
    for (size_t index = 0; index < boxes.size(); ++index) {
        const LaneBox& box = *boxes[index];

        canvas.setClip(box.visible);
        if (!canvas.fillsDirectly())
            paintPixels(index);
        canvas.setClip(box.visible & layout.plot);
        paintLaneRest(canvas, scene, box, sketches[index], colours[box.shown->key.trace]);
    }
    paintNames(canvas, scene);
    canvas.setClip(whole);
}

} // namespace tracefin
