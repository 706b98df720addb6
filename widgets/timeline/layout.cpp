#include "widgets/timeline/layout.h"

#include "model/view/finding_lanes.h"
#include "widgets/common/theme.h"

#include <QFontMetrics>

#include <numeric>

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
    if (shown.isHeading)
        return shown.remark.empty() ? rowHeight() + 3 : 2 * rowHeight() + 1;
    if (!lane.counters.empty())
        return isUnderCpu ? 2 * rowHeight() : (lane.counters.size() > 1 ? 4 : 3) * rowHeight();
    if (isUnderCpu)
        return rowHeight();
    const int rows = std::clamp(depthsOf(lane), 1, kMostRowsAtFirst);
    return rows * rowHeight() + (shown.isChild ? 2 : 6) + (lane.hasTicks ? kTickHeight : 0);
}

/// In the compact mode, the lanes of groups share what the others leave of `room`.
std::vector<double> heightsOf(const std::vector<ShownLane>& lanes, bool isCompact, int room)
{
    constexpr int kLowestCompact = 4;
    const auto shares = [&](const ShownLane& shown) {
        return isCompact && shown.isInGroup && shown.style.height == 0;
    };
    std::vector<double> heights;
    for (const ShownLane& shown : lanes) {
        const bool isLow = isCompact && !shown.isHeading && !shown.isOfFinding && !shown.style.pinned &&
                           shown.style.height == 0;
        heights.push_back(
            isLow ? std::min(heightOf(shown), (shown.lane.counters.empty() ? 1 : 2) * rowHeight() + 2)
                  : heightOf(shown));
        room -= shares(shown) ? 0 : static_cast<int>(heights.back());
    }
    const auto sharing = static_cast<int>(std::ranges::count_if(lanes, shares));
    for (size_t index = 0; index < lanes.size(); ++index) {
        if (shares(lanes[index]))
            heights[index] = std::clamp((room - 1) / sharing, kLowestCompact, rowHeight() + 2);
    }
    return heights;
}

int sumOf(const std::vector<double>& heights)
{
    return static_cast<int>(std::accumulate(heights.begin(), heights.end(), 1.0));
}

} // namespace

std::pair<double, double> LaneBox::row(int depth) const
{
    const bool isThin = rect.height() < rowHeight();
    const double top = rect.top() + (isThin ? 0 : shown->isChild || rect.height() < rowHeight() + 6 ? 1 : 3);
    const double height = std::max(rect.bottom() - tickHeight - top, 1.0);
    const double each = height / std::max(depths, 1);
    // A heading's rows rise from the bottom, as a chart of how many threads ran at once.
    if (shown->isHeading)
        return {top + height - std::max((depth + 1) * each, 2.0), top + height - depth * each};
    // Three quarters of the lane go to rows with room for their names.
    if (const int readable = static_cast<int>(0.75 * height) / rowHeight();
        each < rowHeight() - 4 && readable >= 4) {
        const double rest = (height - readable * rowHeight()) / (depths - readable);
        const double from =
            top + std::min(depth, readable) * rowHeight() + std::max(depth - readable, 0) * rest;
        return {from, from + (depth < readable ? rowHeight() - 1 : rest)};
    }
    if (each >= rowHeight() - 4 || depths > 4)
        return {top + depth * each, top + (depth + 1) * each - (depths > 1 && each > 4 ? 1 : 0)};
    return {top + depth * each / 2, top + height};
}

int LaneBox::heightOfAllRows() const
{
    return shown->isHeading || depths <= 1 ? 0 : depths * rowHeight() + 2;
}

std::pair<int, int> LaneBox::depthsAt(double y) const
{
    int deepest = 0;
    if (shown->isHeading) {
        while (deepest + 1 < depths && row(deepest).first > y)
            ++deepest;
        return {0, deepest};
    }
    while (deepest + 1 < depths && row(deepest + 1).first <= y)
        ++deepest;
    return {deepest > 0 && row(0).second > y ? 0 : deepest, deepest};
}

TimelineLayout::TimelineLayout(const std::vector<ShownLane>& lanes, const Arrangement& arrangement,
                               QSize size, int scroll, bool squeezes)
{
    // The names get what the plot can spare of a laptop's screen.
    constexpr int kWantedPlot = 780;
    const int names = std::min(std::clamp(size.width() - kWantedPlot, 20 * rowHeight() / 3, 12 * rowHeight()),
                               size.width() / 2);
    ruler = {0, 0, size.width(), 2 * rowHeight() + 1};
    plot = {names, ruler.height(), std::max(size.width() - names, 1),
            std::max(size.height() - ruler.height(), 0)};
    viewport = {arrangement.zoom, plot.width()};

    naturalHeight = ruler.height() + sumOf(heightsOf(lanes, arrangement.isCompact, INT32_MAX / 2));
    const std::vector<double> heights = heightsOf(lanes, arrangement.isCompact, plot.height());
    // A few lanes grow into the room that they have, in steps, so that adding one rarely moves the others.
    const double fit = static_cast<double>(plot.height()) / sumOf(heights);
    const bool isResized =
        std::ranges::any_of(lanes, [](const ShownLane& shown) { return shown.style.height > 0; });
    const double scale = squeezes ? std::min(1.0, fit) : fit >= 1.4 && !isResized ? 1.4 : 1;
    double bottom = plot.top();
    scrollTop = plot.top();
    boxes.reserve(lanes.size());
    for (const ShownLane& shown : lanes) {
        const auto top = static_cast<int>(bottom);
        bottom += heights[boxes.size()] * scale;
        const int height = static_cast<int>(bottom) - top;
        const QRect rect(0, top - (shown.style.pinned ? 0 : scroll), size.width(), height);
        const int ticks = !shown.lane.hasTicks        ? 0
                          : shown.lane.layers.empty() ? std::max(height - 4, 3)
                          : height < rowHeight() + 6  ? 0
                                                      : std::min(kTickHeight, height / 4);
        boxes.push_back({&shown, rect, rect & QRect(QPoint(0, scrollTop), plot.bottomRight()),
                         depthsOf(shown.lane), ticks});
        if (!squeezes && !shown.isChild && shown.key.id != kPathLaneId &&
            (shown.style.pinned || shown.isOfFinding))
            boxes.back().pin = {size.width() - 20, rect.top() + (shown.isHeading ? 1 : 3), 15, 15};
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
