#pragma once

#include "model/view/sketch.h"
#include "model/view/workspace.h"

#include <QRect>

namespace tracefin {

/// Where one lane is in the picture.
struct LaneBox {
    const ShownLane* shown = nullptr;
    /// Across the whole width, names included.
    QRect rect;
    /// The part that is not scrolled out of sight.
    QRect visible;
    int depths = 0;
    int tickHeight = 0;
    /// Where the pin is, in a lane that has one.
    QRect pin;

    /// Top and bottom of the spans of one depth. In a lane too low for a row each, deeper ones overlap the
    /// others. Of very many, the first stay readable and the rest are squeezed.
    std::pair<double, double> row(int depth) const;
    int heightOfAllRows() const;
    /// The shallowest and the deepest that cover `y`.
    std::pair<int, int> depthsAt(double y) const;
    bool isInTicks(double y) const { return y >= rect.bottom() - tickHeight; }
};

/// Places the ruler, the names and the lanes in a picture of some size.
struct TimelineLayout {
    static constexpr int kLowestLane = 8;

    /// `squeezes` lowers the lanes until all fit, and leaves the pins out, for pictures.
    TimelineLayout(const std::vector<ShownLane>& lanes, const Arrangement& arrangement, QSize size,
                   int scroll, bool squeezes = false);
    TimelineLayout() = default;

    QRect ruler;
    /// Right of the names and below the ruler.
    QRect plot;
    Viewport viewport;
    std::vector<LaneBox> boxes;
    /// Where the lanes that scroll begin, and how high they are together.
    int scrollTop = 0;
    int scrollHeight = 0;
    /// Of the whole, if no lane were squeezed or stretched.
    int naturalHeight = 0;

    /// Kept near the picture, since painters overflow on far coordinates.
    double x(Timestamp time) const
    {
        return plot.left() + std::clamp(viewport.x(time), -1e4, plot.width() + 1e4);
    }
    Timestamp time(double x) const { return viewport.time(x - plot.left()); }
    const LaneBox* boxAt(double y) const;
    const LaneBox* boxOf(const LaneKey& key) const;
    /// The most specific lane of the place that is shown.
    const LaneBox* boxOf(size_t trace, const Place& place) const;
};

} // namespace tracefin
