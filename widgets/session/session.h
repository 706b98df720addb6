#pragma once

// The state of one window, which all its widgets share.
//
// A widget reads the session, asks it for a change, and redraws at its signals. Widgets never call each
// other, so a panel can be added or left out without touching the rest. Every change of the Workspace goes
// through `edit`, which compares before and after: that gives the history, and says which signals to send and
// what to compute anew.
//
// It lives on the window's thread. Filtering, analysing, findings and Why run in the background on copies,
// and their results arrive by signal, so a widget must be able to draw without them.

#include "model/view/picking.h"
#include "model/view/snapshot.h"
#include "widgets/session/matches.h"

#include <QElapsedTimer>

#include <list>

class QMenu;

namespace tracefin {

enum class FunctionId : uint32_t;

struct TraceFinding {
    size_t trace = 0;
    Finding finding;
};

/// The one selection that the timeline, the table and the panels share. Places are in their trace's own time.
struct Focus {
    size_t trace = 0;
    std::optional<EventRef> event;
    std::optional<LaneKey> lane;
    std::optional<PickedSpan> span;
    Details details;
    /// The user has clicked on this very thing, rather than gone to a place.
    bool isPicked = false;
};

/// What was summed up in a finding, a row or a bar, the worst first. Next and Previous step through it.
struct InstanceList {
    size_t trace = 0;
    std::vector<Place> places;
    /// "occurrences"
    std::string noun;
    /// There may be more than are listed.
    int64_t count = 0;
    bool isOfFinding = false;
};

/// The focus, and all that has been found out about it.
struct Selected {
    Focus focus;
    std::array<std::optional<EventRef>, 2> markedEvents;
    /// Where the user last went, in the focus's trace.
    std::optional<Place> visited;
    std::shared_ptr<const InstanceList> instances;
    size_t instance = 0;
    std::optional<Explanation> explanation;
    /// The wake-ups that the focused run made.
    std::vector<Link> woken;
    /// In a tab, with its trace.
    std::optional<std::pair<size_t, FunctionId>> function;
};

/// A Workspace, with the selection, the history, and what is computed in the background.
class Session : public QObject {
    Q_OBJECT

public:
    Session();

    /// Whether the traces that are opened use and write indexes on disk.
    bool usesCache = true;

    const Workspace& workspace() const { return m_workspace; }
    const std::vector<OpenTrace>& traces() const { return m_workspace.traces(); }
    bool isEmpty() const { return traces().empty(); }
    std::vector<const Document*> documents() const { return m_workspace.documents(); }
    /// Takes over other traces, with their arrangement, and forgets the history.
    void reset(Workspace workspace);
    /// Gets a later snapshot of a live trace ready in the background, then shows it in place of the open one,
    /// with the same lanes, filter, selection and history. `shown` is called within that change, and gives
    /// the zoom.
    void advance(Snapshot snapshot, std::function<TimeRange(const Workspace&)> shown);
    void cancelAdvance() { m_advancing.cancel(); }
    /// Set while the signals of such a change are sent. A widget may then keep what it shows until it has
    /// something newer, if it carries its ThreadIds over.
    const ThreadMap* carrying() const { return m_carrying; }
    /// Runs the plugins that were added or enabled and the queries of new lanes, then shows what they found.
    void reanalyse();
    /// Whether that, or an advance, is under way.
    bool isChangingTraces() const { return m_analysing.isBusy() || m_advancing.isBusy(); }
    /// Says above the timeline that `activity` has failed, and why.
    Background::ErrorHandler errorHandler(const QString& activity);
    /// A Background with that handler. It must not outlive the session.
    Background job(const QString& activity) { return {activity, errorHandler(activity)}; }
    /// Writes a file in the background, beside any that are being written. `work` returns its warnings.
    void write(const std::string& path, const QString& what,
               std::function<std::vector<std::string>(Progress&)> work);
    bool isWriting() const;
    /// The workspace with what is selected, as a view saves it.
    Workspace workspaceToSave() const;

    /// Changes the workspace, and signals whatever that has changed. Each change of the arrangement or the
    /// range is one step of Back; a `gesture`, such as a turn of the wheel, is one step as a whole.
    void edit(const std::function<void(Workspace&)>& change, const char* gesture = nullptr);
    bool canStep(int direction) const { return !(direction < 0 ? m_past : m_future).empty(); }
    /// Back for -1, forward for 1.
    void step(int direction);

    TimeRange zoom() const { return m_workspace.arrangement.zoom; }
    void setZoom(TimeRange range, const char* gesture = nullptr);
    /// A wrong filter changes nothing.
    FilterResult<void> setFilter(const std::string& text);
    /// Also what is half typed in the bars.
    void clearFilter();
    /// Adds a term, in place of any that it would merely be an alternative to.
    void narrowFilter(const std::string& term);
    /// The filter's tasks and CPUs and the selected range, in one trace's own time.
    const Scope& scope(size_t trace) const { return m_scopes[trace]; }
    const std::vector<ShownLane>& lanes() const { return m_lanes; }
    const Matches& rows() const { return m_rows; }

    /// Text to find in the rows, or a filter. Empty ends the search.
    void search(const std::string& text);
    const Matches& hits() const { return m_hits; }
    /// Selects the next or the previous hit, wrapping around.
    void goToHit(int direction);

    const Focus& focus() const { return m_selected.focus; }
    const Selected& selected() const { return m_selected; }
    /// The selected range, or else what lies between A and B.
    std::optional<TimeRange> selectedTimes() const;
    /// Selects it and puts marker A (0) or B (1) on it. A new A starts a new measurement.
    void selectEvent(const EventRef& event, size_t marker = 0);
    /// Selects it, puts A and B on its ends, and explains it.
    void selectSpan(const LaneKey& lane, const PickedSpan& span, std::optional<EventRef> event = {});
    /// Puts a marker where there is nothing to select.
    void selectTime(Timestamp time, size_t marker = 0);
    /// Limits every table to the range and these lanes, and accounts for the time of the lane `explained`.
    void selectRange(TimeRange range, const std::vector<LaneKey>& lanes, const ShownLane* explained);
    void clearSelection();
    /// The event that a marker was put on.
    const std::optional<EventRef>& markedEvent(size_t marker) const
    {
        return m_selected.markedEvents[marker];
    }

    /// Zooms to a place with a margin, sets A and B, puts its lanes on top, selects what is there and
    /// explains it. A place in a group of threads only brings up their lanes.
    void goTo(size_t trace, const Place& place);
    /// The same, but keeps the zoom if it can, and leaves the markers.
    void stepTo(size_t trace, const Place& place);
    void centreOn(Timestamp time);
    void goToInstance(std::shared_ptr<const InstanceList> instances, size_t index);
    /// To the next milder one for 1, and back for -1.
    void stepInstance(int direction);
    /// Scrolls to the lane, and shows it first if need be.
    void showLane(const LaneKey& lane);
    /// Selects the event, and keeps the explanation that it is evidence for.
    void goToEvidence(const Evidence& evidence);

    /// For the lanes and every tab. The trace must have calls.
    void setCallView(size_t trace, const CallView& view);
    void goToSlowestCall(size_t trace, FunctionId function);
    /// Makes it the function whose source is shown, until something else is selected.
    void chooseFunction(size_t trace, FunctionId function);
    /// The chosen one, or that of the selected call, or else the user's innermost at the selected place.
    std::optional<std::pair<size_t, FunctionId>> currentFunction() const;

    /// Unset while they are being looked for.
    const std::optional<std::vector<TraceFinding>>& findings() const { return m_findings; }
    /// What to say of a trace that has no findings. Empty if it has some, or is still a preview.
    std::string nothingFound(size_t trace) const
    {
        return trace < m_nothingFound.size() ? m_nothingFound[trace] : "";
    }
    std::optional<size_t> currentFinding() const;
    /// To one of its incidents, or else to the place that it speaks of.
    void goToFinding(size_t index, std::optional<size_t> incident = {});
    /// Of the trace that has the focus.
    const std::optional<Explanation>& explanation() const { return m_selected.explanation; }

Q_SIGNALS:
    /// Other traces, or other results of plugins. Everything else has changed too, without further signals.
    void tracesChanged();
    void zoomChanged();
    void lanesChanged();
    /// The filter or the selected range.
    void scopeChanged();
    /// Markers, bookmarks, columns or the way that times are shown.
    void marksChanged();
    void focusChanged();
    void functionChosen();
    void findingsChanged();
    /// The explanation, or the wake-ups that the focus made.
    void explanationChanged();
    /// Searches and filters that were typed but not applied should go.
    void inputsCleared();
    /// Brings a tab to the front, with the keyboard's focus.
    void tabWanted(const QString& title);
    void pivotWanted(const std::string& table);
    void laneWanted(const tracefin::LaneKey& lane);
    void timeWanted(tracefin::Timestamp time);
    /// Lets panels add to the context menu of an event. `field` is the one that was clicked, if any.
    void eventMenuOpening(QMenu* menu, const tracefin::EventRef& event, const std::string& field);
    /// Asks the window to open a file, such as a fresh recording.
    void fileWanted(const QString& path);
    /// Asks it to run the recorder with this command line, and to show that live under this name.
    void watchWanted(const QString& name, const QStringList& command);
    /// Asks it to open a trace again, with the symbols in this folder.
    void sysrootChosen(size_t trace, const std::string& folder);
    /// Something for the user to read, above the timeline.
    void noticed(const QString& message);
    /// The same for good news.
    void succeeded(const QString& message);
    /// Background work has failed. It is `noticed` too.
    void failed(const QString& message);

private:
    /// What Back and Forward step through.
    struct Step {
        Arrangement arrangement;
        std::optional<TimeRange> range;
        std::vector<LaneKey> lanes;
        std::array<std::optional<Timestamp>, 2> markers;
        std::shared_ptr<const FindingLanes> findingLanes;
        Selected selected;
    };

    struct Findings {
        std::vector<TraceFinding> all;
        /// For each trace.
        std::vector<std::string> otherwise;
    };
    struct Prepared;

    /// `known` stands for the findings of the first trace's document.
    static Findings findIn(const std::vector<OpenTrace>& traces, const std::vector<Scope>& scopes,
                           const std::vector<Finding>* known, Progress& progress);
    static Prepared prepare(Workspace workspace, const Snapshot& snapshot, Progress& progress);
    void adopt(Prepared prepared, const std::function<TimeRange(const Workspace&)>& shown);
    void carrySelection(const EventList& before, const ThreadMap& map);
    Step currentStep() const;
    void refreshLanes();
    void restoreFocus();
    void apply(const std::function<void(Workspace&)>& change);
    void refreshAll();
    void refreshScope();
    void refreshHits();
    void visit(size_t trace, const Place& place, bool zooms);
    void focusOn(Focus focus);
    /// Runs `work` in the background, and looks for the focus's wake-ups. Null only takes the old answer
    /// away.
    void explainWith(std::function<std::optional<Explanation>()> work, bool showsLanes);

    Workspace m_workspace;
    std::vector<Step> m_past;
    std::vector<Step> m_future;
    const char* m_gesture = nullptr;
    QElapsedTimer m_sinceGesture;

    std::vector<ShownLane> m_lanes;
    std::vector<Scope> m_scopes;
    Matches m_rows;
    std::string m_search;
    Matches m_hits;

    Selected m_selected;
    std::optional<std::vector<TraceFinding>> m_findings;
    std::vector<std::string> m_nothingFound;
    bool m_isAnalysed = false;
    const ThreadMap* m_carrying = nullptr;
    Background m_advancing{{}, errorHandler(tr("Updating the view"))};
    Background m_analysing;
    Background m_summarising;
    Background m_finding;
    Background m_explaining;
    Background m_filteringCalls;
    Background m_seekingCall;
    std::list<Background> m_writers;
    /// Freeing gigabytes takes longer than a frame.
    Background m_disposal{{}, errorHandler(tr("Closing a trace"))};
};

} // namespace tracefin
