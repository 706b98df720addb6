#include "widgets/timeline/layout.h"

#include "widgets/common/theme.h"

#include <QFontMetrics>

namespace tracefin {
namespace {

constexpr int kTickHeight = 5;
constexpr int kMostRowsAtFirst = 24;

int rowHeight()
{
    static const int height = QFontMetrics(smallFont()).height() + 2;
    return height;
}

int depthsOf(const Lane& lane)
{
    return lane.layers.empty() ? 0 : std::ranges::max(lane.layers, {}, &SpanLayer::depth).depth + 1;
}

int heightOf(const ShownLane& shown)
{
    const Lane& lane = shown.lane;
    // What hangs under a CPU is kept low, so that eight CPUs fit a small screen.
    const bool isUnderCpu = shown.isChild && lane.cpu;
    if (shown.style.height > 0)
        return shown.style.height;
    if (!lane.counters.empty())
        return isUnderCpu ? rowHeight() + 6 : 3 * rowHeight();
    if (isUnderCpu)
        return rowHeight();
    const int rows = std::clamp(depthsOf(lane), 1, kMostRowsAtFirst);
    return rows * rowHeight() + (shown.isChild ? 2 : 6) + (lane.hasTicks ? kTickHeight : 0);
}

} // namespace

std::pair<double, double> LaneBox::row(int depth) const
{
    const double top = rect.top() + (shown->isChild ? 1 : 3);
    const double height = std::max(rect.bottom() - tickHeight - top, 1.0);
    const double each = height / std::max(depths, 1);
    if (each >= rowHeight() - 4 || depths > 4)
        return {top + depth * each, top + (depth + 1) * each - (depths > 1 && each > 4 ? 1 : 0)};
    return {top + depth * each / 2, top + height};
}

std::pair<int, int> LaneBox::depthsAt(double y) const
{
    int deepest = 0;
    while (deepest + 1 < depths && row(deepest + 1).first <= y)
        ++deepest;
    return {deepest > 0 && row(0).second > y ? 0 : deepest, deepest};
}

TimelineLayout::TimelineLayout(const std::vector<ShownLane>& lanes, TimeRange zoom, QSize size, int scroll,
                               bool squeezes)
{
    const int names =
        std::min(std::clamp(size.width() / 7, 9 * rowHeight(), 13 * rowHeight()), size.width() / 2);
    ruler = {0, 0, size.width(), 2 * rowHeight() + 1};
    plot = {names, ruler.height(), std::max(size.width() - names, 1),
            std::max(size.height() - ruler.height(), 0)};
    viewport = {zoom, plot.width()};

    int wanted = 1;
    for (const ShownLane& shown : lanes)
        wanted += heightOf(shown);
    // A few lanes grow into the room that they have, in steps, so that adding one rarely moves the others.
    const double fit = static_cast<double>(plot.height()) / wanted;
    const bool isResized =
        std::ranges::any_of(lanes, [](const ShownLane& shown) { return shown.style.height > 0; });
    const double scale = squeezes ? std::min(1.0, fit) : fit >= 1.4 && !isResized ? 1.4 : 1;
    double bottom = plot.top();
    scrollTop = plot.top();
    for (const ShownLane& shown : lanes) {
        const auto top = static_cast<int>(bottom);
        bottom += heightOf(shown) * scale;
        const int height = static_cast<int>(bottom) - top;
        const QRect rect(0, top - (shown.style.pinned ? 0 : scroll), size.width(), height);
        const int ticks = !shown.lane.hasTicks        ? 0
                          : shown.lane.layers.empty() ? height - 4
                                                      : std::min(kTickHeight, height / 4);
        boxes.push_back({&shown, rect, rect & QRect(QPoint(0, scrollTop), plot.bottomRight()),
                         depthsOf(shown.lane), ticks});
        if (shown.style.pinned)
            scrollTop = top + height;
    }
    scrollHeight = static_cast<int>(bottom) - scrollTop;
}

const LaneBox* TimelineLayout::boxAt(double y) const
{
    const auto found = std::ranges::find_if(
        boxes, [&](const LaneBox& box) { return box.visible.contains(0, static_cast<int>(y)); });
    return found == boxes.end() ? nullptr : &*found;
}

const LaneBox* TimelineLayout::boxOf(const LaneKey& key) const
{
    const auto found = std::ranges::find_if(boxes, [&](const LaneBox& box) { return box.shown->key == key; });
    return found == boxes.end() ? nullptr : &*found;
}

const LaneBox* TimelineLayout::boxOf(size_t trace, const Place& place) const
{
    const LaneBox* box = place.lane.empty() ? nullptr : boxOf({trace, place.lane});
    if (!box && place.thread)
        box = boxOf(LaneKey::of(trace, *place.thread));
    return box || !place.cpu ? box : boxOf({trace, cpuLaneId(*place.cpu)});
}

} // namespace tracefin
