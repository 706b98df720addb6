#pragma once

// Draws a timeline, for the window and for pictures alike.

#include "widgets/timeline/canvas.h"
#include "widgets/timeline/layout.h"

namespace tracefin {

struct Scene {
    const Workspace& workspace;
    const TimelineLayout& layout;
    /// What the filter keeps; everything else is dimmed.
    const EventList& events;
    /// By trace.
    std::vector<Scope> scopes;
    /// The task under the pointer, whose other runs light up.
    std::optional<LaneKey> hovered;
};

/// The ruler, the names and the lanes.
void paintLanes(Canvas& canvas, const Scene& scene);
/// The column left of the plot.
void paintNames(Canvas& canvas, const Scene& scene);
/// The victim's wait, the selected range, notes and markers. With `numbersNotes`, a note that its flag cannot
/// hold gets a number, and the caller lists its text.
void paintMarks(QPainter& painter, const Workspace& workspace, const TimelineLayout& layout,
                bool numbersNotes = false);
bool fitsFlag(const Bookmark& note);
/// Where a marker's flag is in the ruler. Empty if it is not set, or out of view.
QRectF flagOf(size_t marker, const Workspace& workspace, const TimelineLayout& layout);
/// What a lane's counters are drawn between.
CounterSeries::Extent scaleOf(const Lane& lane);
void paintLinks(QPainter& painter, const Workspace& workspace, const TimelineLayout& layout, size_t trace,
                const std::vector<Link>& links);

/// Returns the places of its labelled ticks, for the grid.
std::vector<double> paintRuler(Canvas& canvas, const Workspace& workspace, const TimelineLayout& layout);
/// What times are shown as counted from.
Timestamp originOf(const Workspace& workspace);

} // namespace tracefin
