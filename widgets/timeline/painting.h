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
};

/// The ruler, the names and the lanes.
void paintLanes(Canvas& canvas, const Scene& scene);
/// Markers, bookmarks and the selected range.
void paintMarks(QPainter& painter, const Workspace& workspace, const TimelineLayout& layout);
void paintLinks(QPainter& painter, const Workspace& workspace, const TimelineLayout& layout, size_t trace,
                const std::vector<Link>& links);

/// Returns the places of its labelled ticks, for the grid.
std::vector<double> paintRuler(Canvas& canvas, const Workspace& workspace, const TimelineLayout& layout);
/// What times are shown as counted from.
Timestamp originOf(const Workspace& workspace);

} // namespace tracefin
