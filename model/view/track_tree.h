#pragma once

// Every lane that can be shown, as the tree that the list of tracks has.

#include "model/view/workspace.h"

namespace tracefin {

struct TrackNode {
    std::string title;
    /// Unset for a heading, which stands for all below it.
    std::optional<LaneKey> key;
    std::vector<TrackNode> children;
    /// The CPU time of a thread, or of a group's threads.
    Duration running{};
    bool startsUnfolded = false;

    /// What ticking it shows.
    std::vector<LaneKey> lanes() const;
};

/// The groups of lanes, then the tasks, with the threads of a process or of one name together. Only what has
/// `search` in its name is kept. With `loads`, the busiest come first; without, tasks go by name.
std::vector<TrackNode> trackTree(const Workspace& workspace, size_t trace, const std::string& search,
                                 const std::vector<ThreadLoad>& loads);

} // namespace tracefin
