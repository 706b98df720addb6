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
#include "widgets/session/matches.h"

#include <QElapsedTimer>

class QMenu;

namespace tracefin {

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
};

/// A Workspace, with the selection, the history, and what is computed in the background.
class Session : public QObject {
    Q_OBJECT

public:
    Session();

    const Workspace& workspace() const { return m_workspace; }
    const std::vector<OpenTrace>& traces() const { return m_workspace.traces(); }
    bool isEmpty() const { return traces().empty(); }
    std::vector<const Document*> documents() const { return m_workspace.documents(); }
    /// Takes over other traces, with their arrangement, and forgets the history.
    void reset(Workspace workspace);
    /// Runs the plugins that were added or enabled and the queries of new lanes, then shows what they found.
    void reanalyse();
    /// Says above the timeline that `activity` has failed, and why.
    Background::ErrorHandler errorHandler(const QString& activity);
    /// A Background with that handler. It must not outlive the session.
    Background job(const QString& activity) { return {activity, errorHandler(activity)}; }

    /// Changes the workspace, and signals whatever that has changed. Each change of the arrangement is one
    /// step of Back; a `gesture`, such as a turn of the wheel, is one step as a whole.
    void edit(const std::function<void(Workspace&)>& change, const char* gesture = nullptr);
    bool canStep(int direction) const { return !(direction < 0 ? m_past : m_future).empty(); }
    /// Back for -1, forward for 1.
    void step(int direction);

    TimeRange zoom() const { return m_workspace.arrangement.zoom; }
    void setZoom(TimeRange range, const char* gesture = nullptr);
    /// A wrong filter changes nothing.
    FilterResult<void> setFilter(const std::string& text);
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

    const Focus& focus() const { return m_focus; }
    /// Selects it and puts marker A (0) or B (1) on it.
    void selectEvent(const EventRef& event, size_t marker = 0);
    void selectSpan(const LaneKey& lane, const PickedSpan& span, std::optional<EventRef> event = {});
    void clearSelection();
    /// The event that a marker was put on.
    const std::optional<EventRef>& markedEvent(size_t marker) const { return m_markedEvents[marker]; }

    /// Zooms to a place with a margin, sets A and B, shows its lanes, selects what is there and fills Why.
    void goTo(size_t trace, const Place& place);
    /// The same, but keeps the zoom if it can, and leaves the markers.
    void stepTo(size_t trace, const Place& place);
    void centreOn(Timestamp time);
    /// Selects the event, and keeps the explanation that it is evidence for.
    void goToEvidence(const Evidence& evidence);

    /// Unset while they are being looked for.
    const std::optional<std::vector<TraceFinding>>& findings() const { return m_findings; }
    /// What to say in place of an empty list of findings.
    const std::string& nothingFound() const { return m_nothingFound; }
    std::optional<size_t> currentFinding() const { return m_currentFinding; }
    void goToFinding(size_t index);
    /// Of the trace that has the focus.
    const std::optional<Explanation>& explanation() const { return m_explanation; }
    void explain(size_t trace, const Place& place);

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
    void findingsChanged();
    void explanationChanged();
    void laneWanted(const tracefin::LaneKey& lane);
    void timeWanted(tracefin::Timestamp time);
    /// Lets panels add to the context menu of an event. `field` is the one that was clicked, if any.
    void eventMenuOpening(QMenu* menu, const tracefin::EventRef& event, const std::string& field);
    /// Asks the window to open a file, such as a fresh recording.
    void fileWanted(const QString& path);
    /// Something for the user to read, above the timeline.
    void noticed(const QString& message);
    /// Background work has failed. It is `noticed` too.
    void failed(const QString& message);

private:
    void apply(const std::function<void(Workspace&)>& change);
    void refreshAll();
    void refreshScope();
    void refreshHits();
    void visit(size_t trace, const Place& place, bool zooms);
    void showPath();
    void explainWith(std::function<std::optional<Explanation>()> work, bool showsChain);

    Workspace m_workspace;
    std::vector<Arrangement> m_past;
    std::vector<Arrangement> m_future;
    const char* m_gesture = nullptr;
    QElapsedTimer m_sinceGesture;

    std::vector<ShownLane> m_lanes;
    std::vector<Scope> m_scopes;
    Matches m_rows;
    std::string m_search;
    Matches m_hits;

    Focus m_focus;
    std::array<std::optional<EventRef>, 2> m_markedEvents;
    std::optional<std::vector<TraceFinding>> m_findings;
    std::string m_nothingFound;
    std::optional<size_t> m_currentFinding;
    std::optional<Explanation> m_explanation;
    Background m_analysing;
    Background m_finding;
    Background m_explaining;
    /// Freeing gigabytes takes longer than a frame.
    Background m_disposal{{}, errorHandler(tr("Closing a trace"))};
};

} // namespace tracefin
