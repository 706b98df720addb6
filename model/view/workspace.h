#pragma once

// What the user sees and has arranged, without any widget: the traces, their lanes, the zoom, filter and
// markers.
//
// It is a plain value that shares its documents, so it is cheap to copy into background work, and `render`
// draws the same one as the window does. A SavedView is a workspace with names in place of those pointers.
//
// Each trace keeps its own clock, and has an offset that places it on the timeline. Lanes are known by
// LaneKey, which stays valid while plugins come and go; the arrangement may name a lane that does not exist
// yet.

#include "model/query/event_list.h"
#include "model/query/timing_goals.h"
#include "model/sql/table_lane.h"

namespace tracefin {

/// A lane that the user has defined.
struct QueryLane {
    sql::LaneDefinition definition;
    /// Unset until the query has run.
    std::optional<Result<Lane>> outcome;
};

struct OpenTrace {
    std::shared_ptr<Document> document;
    /// Added to the trace's times, to place it on the timeline.
    Duration offset{};
    /// Identifies the file's content. Empty for what came through a pipe or the clipboard.
    std::string fingerprint;
    /// Only the start of the file, shown while the rest loads.
    bool isPreview = false;
    std::vector<QueryLane> queryLanes;

    std::string name() const;
    /// Those that have not run yet. It may take long, so the window calls it on a copy.
    void runLaneQueries(Progress& progress);
};

struct LaneKey {
    size_t trace = 0;
    std::string id;
    std::optional<ThreadId> thread;

    static LaneKey of(size_t trace, ThreadId thread) { return {trace, kThreadLaneId, thread}; }
    auto operator<=>(const LaneKey&) const = default;
};

struct LaneStyle {
    /// Of a child; a top lane is shown if it is in Arrangement::order. The lane itself decides if this is
    /// unset.
    std::optional<bool> shown;
    bool pinned = false;
    bool folded = false;
    /// In pixels; 0 is the lane's natural height.
    int height = 0;
    /// Its counters are drawn in that lane instead.
    std::optional<LaneKey> sharesWith;

    bool operator==(const LaneStyle&) const = default;
};

/// What Back and Forward step through.
struct Arrangement {
    TimeRange zoom;
    std::string filter;
    /// The top lanes that are shown. Their children follow them.
    std::vector<LaneKey> order;
    std::map<LaneKey, LaneStyle> styles;

    bool operator==(const Arrangement&) const = default;
};

struct ShownLane {
    LaneKey key;
    Lane lane;
    LaneStyle style;
    bool isChild = false;
    bool hasChildren = false;
};

struct Bookmark {
    Timestamp time;
    std::string note;

    bool operator==(const Bookmark&) const = default;
};

enum class TimeMode : uint8_t { Absolute, FromStart, FromMarkerA, FromPreviousRow };

/// The traces on one timeline, and how the user has arranged them. Times are the timeline's unless said
/// otherwise.
class Workspace {
public:
    Arrangement arrangement;
    std::array<std::optional<Timestamp>, 2> markers;
    /// Limits every table and chart.
    std::optional<TimeRange> selectedRange;
    std::vector<Bookmark> bookmarks;
    TimeMode timeMode = TimeMode::Absolute;
    /// Of the event table: the standard ones, or the names of fields.
    std::vector<std::string> columns = standardColumns();

    TimingGoals goals;

    static std::vector<std::string> standardColumns();

    const std::vector<OpenTrace>& traces() const { return m_traces; }
    std::vector<const Document*> documents() const;
    /// Shows its lanes, and zooms out to all. A guest's CPUs are put beside the host's threads that run them.
    void add(OpenTrace trace);
    void setOffset(size_t trace, Duration offset);
    /// Call it when plugins have added or withdrawn lanes.
    void refreshLanes();
    /// Replaces any of the same title. The lane appears once its query has run.
    void defineLane(size_t trace, const sql::LaneDefinition& definition);
    /// Takes the outcomes from a copy of the traces, and refreshes the lanes. Returns the new failures.
    std::vector<std::string> adoptQueryLanes(const std::vector<OpenTrace>& traces);

    /// Of all traces, and at least 1 ns long.
    TimeRange range() const;
    /// Moved and cut to lie within the traces, give or take a margin.
    TimeRange boundedZoom(TimeRange wanted) const;
    /// The filter and the selected range, in one trace's own time.
    Expression expression(size_t trace) const;

    /// The same for tables and findings, with the goals.
    Scope scope(size_t trace) const;

    /// Shows an explanation's critical path above its victim, until the next one. Null takes it away.
    void showPath(size_t trace, const Explanation* explanation);
    bool showsPath() const { return m_path.has_value(); }
    /// All but the threads' lanes.
    const std::vector<Lane>& lanesOf(size_t trace) const { return m_lanes[trace]; }
    /// Pinned ones first.
    std::vector<ShownLane> shownLanes() const;
    bool isShown(const LaneKey& key) const;
    /// A new top lane goes after `after`, or last.
    void show(const LaneKey& key, const std::optional<LaneKey>& after = {});
    void hide(const LaneKey& key);
    void move(const LaneKey& key, const std::optional<LaneKey>& before);
    /// Shows the lanes that a place lies in, and returns the most specific.
    std::optional<LaneKey> reveal(size_t trace, const Place& place);
    /// Keeps only the CPUs that the filter names, and adds its tasks.
    void chooseLanes(const Expression& expression);

private:
    std::vector<Lane> familyOf(const LaneKey& top) const;
    LaneKey topOf(const LaneKey& key) const;
    void placeGuests();

    std::vector<OpenTrace> m_traces;
    std::vector<std::vector<Lane>> m_lanes;
    /// By trace and id: where a lane is in m_lanes.
    std::vector<std::unordered_map<std::string, size_t>> m_laneIndex;
    std::set<LaneKey> m_offered;
    /// It is no part of the arrangement, so neither the history nor a view keeps it.
    std::optional<ShownLane> m_path;
    std::optional<LaneKey> m_pathPrecedes;
};

} // namespace tracefin
