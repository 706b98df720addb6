#pragma once

#include "model/view/workspace.h"

namespace tracefin {

/// The overview strip has this many bins, whatever its width.
constexpr int kOverviewBins = 1024;

/// From 0 to 1 in each bin: how busy the CPUs were, or, where that is not known, how dense the events.
std::vector<float> loadOver(const Workspace& workspace, const Progress& progress);
/// How many of the events fall into each bin of `range`.
std::vector<int64_t> densityOver(const EventList& events, TimeRange range, const Progress& progress);

} // namespace tracefin
