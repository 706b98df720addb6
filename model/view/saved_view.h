#pragma once

#include "model/view/workspace.h"

namespace tracefin {

/// A workspace without its traces: what a view file holds. docs/view-file.md describes the format.
struct SavedView {
    static constexpr int kVersion = 1;

    struct Source {
        /// Absolute, or relative to the working directory; in a file, relative to the file.
        std::string path;
        std::string fingerprint;
        Duration offset{};
        /// Those that are shown.
        std::vector<sql::LaneDefinition> laneDefinitions;
        /// As the user types them, and the index of the calls or samples that they apply to.
        std::string callFilters;
        size_t callSource = 0;
        SymbolSources symbols;
    };
    struct LaneRef {
        size_t trace = 0;
        std::string id;
        /// Of a thread's lane.
        std::optional<Pid> pid;
        std::string task;
        Timestamp birth = kMinTime;
    };
    struct Styled {
        LaneRef lane;
        LaneStyle style;
        std::optional<LaneRef> sharesWith;
    };

    /// SavedFocus, with lanes by name.
    struct Selected {
        SavedFocus focus;
        std::optional<LaneRef> lane;
        std::optional<LaneRef> visitedThread;
    };

    std::vector<Source> sources;
    std::optional<TimeRange> zoom;
    std::optional<std::string> filter;
    /// The name behind each pid in the filter, for finding the task in another recording.
    std::map<std::string, std::string> filterTasks;
    std::optional<std::vector<LaneRef>> lanes;
    /// Of those that a trace shows unasked.
    std::vector<LaneRef> hiddenLanes;
    std::vector<LaneRef> selectedLanes;
    std::vector<Styled> styles;
    bool isCompact = false;
    std::array<std::optional<Timestamp>, 2> markers;
    /// KernelShark gives its markers as rows.
    std::array<std::optional<Row>, 2> markerRows;
    std::optional<TimeRange> selectedRange;
    std::vector<Bookmark> bookmarks;
    TimeMode timeMode = TimeMode::Absolute;
    std::vector<std::string> columns;
    TimingGoals goals;
    std::vector<std::string> rules;
    std::string tab;
    std::optional<int> lanesPercent;
    std::optional<Selected> selected;
    /// What could not be taken over.
    std::vector<std::string> warnings;

    static SavedView of(const Workspace& workspace);
    /// What to open a trace with: `given`, and where that is silent what the view keeps for this very file.
    SymbolSources symbolsFor(const std::string& path, SymbolSources given) const;
    /// On other recordings than its own, tasks are matched by name, and what refers to times is left out.
    /// Returns what did not fit, as sentences.
    std::vector<std::string> applyTo(Workspace& workspace) const;
};

/// Throws Failure if it has more of anything than a user could have put there.
void checkCounts(const SavedView& view);

/// A hash of a file's size and of samples from all over it, which is quick at any size. Empty for a pipe.
std::string fingerprintOf(const std::string& path);

} // namespace tracefin
