#pragma once

#include "model/query/timing_goals.h"
#include "model/view/earlier_findings.h"

namespace tracefin {

/// What the viewer of a live trace asks of its snapshots.
struct SnapshotSettings {
    std::vector<Plugin> plugins;
    std::set<std::string> disabledPlugins;
    TimingGoals goals;
    /// These get an id even if they do nothing, so that their lanes stay.
    std::vector<Thread> threads;
    /// What a paused view shows. It stays held.
    std::optional<TimeRange> viewed;
    /// It counts the changes of plugins, since a snapshot from before one would undo it.
    int generation = 0;
};

/// A live trace at one moment, analysed. It never changes.
struct Snapshot {
    std::shared_ptr<Document> document;
    /// Of the whole document, by these goals, apart from those that an earlier snapshot could judge better.
    std::vector<Finding> findings;
    TimingGoals goals;
    EarlierFindings earlierFindings;
    /// The document has all that was held.
    bool isWhole = false;
    /// The newest stretch that was held without a hole.
    TimeRange held;
    /// Of the settings that it was made with.
    int generation = 0;
};

} // namespace tracefin
