#pragma once

// What the user sees and has arranged, without any widget: the traces, their lanes, the zoom, filter and
// markers.
//
// It is a plain value that shares its documents, so it is cheap to copy into background work, and `render`
// draws the same one as the window does. A SavedView is a workspace with names in place of those pointers.
//
// Each trace keeps its own clock, and has an offset that places it on the timeline. Lanes are known by
// LaneKey, which stays valid while plugins come and go; the arrangement may name a lane that does not exist
// yet. Groups are not stored: neighbours in the order that belong together are shown under one heading.

#include "model/calls/call_filter.h"
#include "model/query/event_list.h"
#include "model/query/thread_groups.h"
#include "model/query/thread_map.h"
#include "model/query/timing_goals.h"
#include "model/sql/table_lane.h"
#include "model/symbols/symbol_sources.h"
#include "model/view/earlier_findings.h"

namespace tracefin {

struct FindingLanes;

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
    /// Workspace::add makes them if they are missing, which takes a while for a million threads.
    std::shared_ptr<const ThreadGroups> groups;
    /// From a saved view. It waits here until the calls have been analysed.
    std::optional<CallView> callView;
    /// What it was opened with.
    SymbolSources symbols;
    EarlierFindings earlierFindings;

    std::string name() const;
    /// Runs the plugins and the lanes' queries that have not run yet. It may take long, so the window calls
    /// it on a copy.
    void analyse(Progress& progress);
};

struct LaneKey {
    size_t trace = 0;
    std::string id;
    std::optional<ThreadId> thread;

    static LaneKey of(size_t trace, ThreadId thread) { return {trace, kThreadLaneId, thread}; }
    auto operator<=>(const LaneKey&) const = default;
};

struct LaneStyle {
    static constexpr int kTallest = 4000;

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
    /// No lane shows its children, and those in groups are as low as it takes to fit.
    bool isCompact = false;

    bool operator==(const Arrangement&) const = default;
};

struct ShownLane {
    LaneKey key;
    Lane lane;
    LaneStyle style;
    bool isChild = false;
    bool hasChildren = false;
    /// It heads the lanes that follow it. Its layers, if it has any, sum them up.
    bool isHeading = false;
    bool isInGroup = false;
    /// It is, or is in, the finding's group.
    bool isOfFinding = false;
    /// Under a heading's title: "12 threads".
    std::string remark;
};

struct Bookmark {
    Timestamp time;
    std::string note;
    /// Of the range that the note is about.
    Duration length{};

    bool operator==(const Bookmark&) const = default;
};

/// What a window had selected, in terms that a view can save. Times are the trace's own.
struct SavedFocus {
    size_t trace = 0;
    /// Where the user last went, and whether by way of a finding.
    std::optional<Place> visited;
    bool isFinding = false;
    std::optional<LaneKey> lane;
    TimeRange span;
    /// Among the rows of all traces, without a filter.
    std::optional<Row> event;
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
    /// With a range, these limit them further: to the threads among them, or else to the CPUs.
    std::vector<LaneKey> selectedLanes;
    /// It is no part of the arrangement, so no view keeps it.
    std::shared_ptr<const FindingLanes> findingLanes;
    std::vector<Bookmark> bookmarks;
    TimeMode timeMode = TimeMode::Absolute;
    /// Of the event table: the standard ones, or the names of fields.
    std::vector<std::string> columns = standardColumns();

    TimingGoals goals;
    /// Rule files that were made in the window, such as for a plotted field.
    std::vector<std::string> rules;
    /// The title of the tab in front. Empty leaves the choice to the window.
    std::string tab;
    /// The lanes' share of the window's height. Unset leaves that to the window too.
    std::optional<int> lanesPercent;
    /// For the window to select once it can.
    std::optional<SavedFocus> savedFocus;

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
    /// Adds a rule file's rules to every trace; they run at the next analysis. Throws Failure.
    void addRules(const std::string& text);
    void setCallView(size_t trace, const CallView& view) { m_traces[trace].callView = view; }
    /// Takes the outcomes from an analysed copy of the traces, and refreshes the lanes. Returns the new
    /// failures.
    std::vector<std::string> adoptAnalysed(const std::vector<OpenTrace>& traces);

    /// Puts a later snapshot in the place of a live trace, which must be the only one, and keeps what the
    /// user has arranged. It and the next are in workspace_live.cpp.
    void advance(OpenTrace next, const ThreadMap& map);
    /// The threads whose lanes the user has chosen or changed.
    std::set<ThreadId> chosenThreads() const;

    /// Of all traces, and at least 1 ns long.
    TimeRange range() const;
    /// The same with a margin, so that the first and the last event can be seen.
    TimeRange paddedRange() const;
    /// Moved and cut to lie within the traces, give or take a margin.
    TimeRange boundedZoom(TimeRange wanted) const;
    /// Empty if its text is wrong.
    Filter parsedFilter() const { return Filter::parse(arrangement.filter).value_or(Filter()); }
    /// The filter and the selected range, in one trace's own time.
    Expression expression(size_t trace) const;

    /// The same for tables and findings, with the goals.
    Scope scope(size_t trace) const;

    // The rest is about lanes, and is in workspace_lanes.cpp and workspace_arranging.cpp.

    /// All but the threads' lanes.
    const std::vector<Lane>& lanesOf(size_t trace) const { return m_lanes[trace]; }
    /// Whether there is such a lane, shown or not. Headings do not count.
    bool has(const LaneKey& key) const;
    /// Pinned ones first, then the finding's.
    std::vector<ShownLane> shownLanes() const;
    bool isShown(const LaneKey& key) const;
    /// Those that would be shown, had the user not hidden them.
    std::vector<LaneKey> hiddenLanes() const;
    LaneKey topOf(const LaneKey& key) const;
    /// A heading stands for the lanes of its group that are shown, and any other lane for itself.
    std::vector<LaneKey> membersOf(const std::vector<LaneKey>& keys) const;

    /// A new top lane goes after those of its group, or else last.
    void show(const std::vector<LaneKey>& keys);
    void show(const LaneKey& key) { show(std::vector{key}); }
    void hide(const std::vector<LaneKey>& keys);
    void hide(const LaneKey& key) { hide(std::vector{key}); }
    void showOnly(const std::vector<LaneKey>& keys);
    void move(const LaneKey& key, const std::optional<LaneKey>& before);
    /// A lane of the finding's group stays when that goes.
    void pin(const LaneKey& key, bool isPinned);
    /// Puts those of a group's threads at the top that do something within `range`, in the trace's own time.
    void showGroup(const LaneKey& heading, TimeRange range);
    /// Hides the top lanes that have nothing within the selected range, or else in view.
    void hideEmpty();
    void foldAll(bool isFolded);
    /// As when the traces were opened.
    void resetLanes();
    /// Keeps only the CPUs that the filter names, and adds its tasks.
    void chooseLanes(const Expression& expression);
    /// Hides all but the selected lanes, or else all but those of the tasks and CPUs that the filter names.
    void showOnlySelected();

    /// Whether a heading of threads still lacks its summary.
    bool lacksSummaries() const;
    /// It may take long, so the window calls it on a copy, and adopts the outcome.
    void summariseGroups(const Progress& progress);
    void adoptSummaries(const Workspace& copy) { m_summaries = copy.m_summaries; }

private:
    std::vector<Lane> familyOf(const LaneKey& top) const;
    /// The heading that a top lane may be under.
    std::optional<LaneKey> headingOf(const LaneKey& top) const;
    /// Visits the runs of neighbours in `tops`, with their heading if they are enough for one.
    void forEachRun(const std::vector<LaneKey>& tops,
                    const std::function<void(std::optional<LaneKey>, std::span<const LaneKey>)>& visit) const;
    LaneStyle styleOf(const LaneKey& key) const;
    ShownLane headingLane(const LaneKey& heading, size_t members) const;
    void addFamily(const LaneKey& top, bool isOfFinding, std::vector<ShownLane>& shown) const;
    bool isEmptyWithin(const LaneKey& top, TimeRange range) const;
    void offerLanes(size_t trace);
    void placeGuests();

    std::vector<OpenTrace> m_traces;
    std::vector<std::vector<Lane>> m_lanes;
    /// By trace and id: where a lane is in m_lanes.
    std::vector<std::unordered_map<std::string, size_t>> m_laneIndex;
    /// A lane is offered once, so that one that the user has hidden stays so.
    std::set<LaneKey> m_offered;
    std::map<LaneKey, std::vector<SpanLayer>> m_summaries;
};

// These drop the lanes of threads that have no id in the other snapshot.
void carry(std::vector<LaneKey>& keys, const ThreadMap& map);
void carry(Arrangement& arrangement, const ThreadMap& map);

} // namespace tracefin
