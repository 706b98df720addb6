#pragma once

#include "model/view/workspace.h"

namespace tracefin {

/// A workspace without its traces: what a view file holds. docs/window.md describes the format.
struct SavedView {
    static constexpr int kVersion = 1;

    struct Source {
        /// Absolute, or relative to the working directory; in a file, relative to the file.
        std::string path;
        std::string fingerprint;
        Duration offset{};
        /// Those that are shown.
        std::vector<sql::LaneDefinition> laneDefinitions;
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

    std::vector<Source> sources;
    std::optional<TimeRange> zoom;
    std::optional<std::string> filter;
    /// The name behind each pid in the filter, for finding the task in another recording.
    std::map<std::string, std::string> filterTasks;
    std::optional<std::vector<LaneRef>> lanes;
    std::vector<Styled> styles;
    std::array<std::optional<Timestamp>, 2> markers;
    /// KernelShark gives its markers as rows.
    std::array<std::optional<Row>, 2> markerRows;
    std::optional<TimeRange> selectedRange;
    std::vector<Bookmark> bookmarks;
    TimeMode timeMode = TimeMode::Absolute;
    std::vector<std::string> columns;
    TimingGoals goals;
    /// What could not be taken over.
    std::vector<std::string> warnings;

    static SavedView of(const Workspace& workspace);
    /// On other recordings than its own, tasks are matched by name, and what refers to times is left out.
    /// Returns what did not fit, as sentences.
    std::vector<std::string> applyTo(Workspace& workspace) const;
};

/// Throws Failure if it has more of anything than a user could have put there.
void checkCounts(const SavedView& view);

/// A hash of a file's size and of samples from all over it, which is quick at any size. Empty for a pipe.
std::string fingerprintOf(const std::string& path);

} // namespace tracefin
