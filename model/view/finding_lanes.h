#pragma once

#include "model/view/workspace.h"

namespace tracefin {

constexpr const char* kFindingGroupId = "finding";
constexpr const char* kPathLaneId = "critical-path";

/// The lanes that tell of one place, as a group at the top. It lasts until the user goes to the next.
struct FindingLanes {
    size_t trace = 0;
    std::string title;
    /// Top lanes, or children that bring their top lane.
    std::vector<LaneKey> lanes;
    /// A span for each step of the critical path.
    std::optional<Lane> path;
    /// The victim's wait, and what it waited for.
    std::optional<Place> wait;
    std::string waitCaption;

    /// The lanes that the place lies in, the most specific first.
    void add(const Workspace& workspace, const Place& place);
    /// Its path, the tasks that had a part in it, and the CPU on which most of the time went.
    void add(const Workspace& workspace, const Explanation& explanation);
};

} // namespace tracefin
