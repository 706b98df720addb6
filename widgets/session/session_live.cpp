// The step from one snapshot of a live trace to the next. All that takes long is done before the swap, so
// that no frame shows the new snapshot without its rows or findings.

#include "widgets/session/session.h"

#include "model/calls/calls.h"
#include "model/view/finding_lanes.h"

namespace tracefin {
namespace {

ThreadMap mapBetween(const Document& from, const Document& to)
{
    return mapThreads(from.threads(), from.trace().range().end, to.threads(), to.trace().range().start);
}

/// Streams may be numbered otherwise in the other list, so the event is known by its time, CPU, task and
/// type.
std::optional<EventRef> sameEvent(const EventRef& event, const EventList& from, const EventList& to)
{
    constexpr int64_t kMostAtOneTime = 256;
    const auto identity = [](const EventList& list, const EventRef& each) {
        const Trace& trace = list.documentOf(each).trace();
        const Block& block = list.blockOf(each);
        return std::tuple(list.timeOf(each), trace.cpuOf(each.stream), block.pid(each.index),
                          block.namedPid(each.index), trace.schema()[block.type(each.index)].name());
    };
    const auto wanted = identity(from, event);
    for (const EventRef& each : to.rows(to.rowAt(from.timeOf(event)), kMostAtOneTime)) {
        if (identity(to, each) == wanted)
            return each;
    }
    return std::nullopt;
}

} // namespace

struct Session::Prepared {
    /// As it was when the work began, with the new snapshot.
    Workspace workspace;
    EventList rows;
    Findings findings;
};

void Session::advance(Snapshot snapshot, std::function<TimeRange(const Workspace&)> shown)
{
    m_advancing.run(
        std::bind_front(prepare, m_workspace, std::move(snapshot)),
        [this, shown = std::move(shown)](Prepared prepared) { adopt(std::move(prepared), shown); });
}

Session::Prepared Session::prepare(Workspace workspace, const Snapshot& snapshot, Progress& progress)
{
    const OpenTrace last = workspace.traces().front();
    OpenTrace next{.document = snapshot.document,
                   .offset = last.offset,
                   .groups = std::make_shared<const ThreadGroups>(*snapshot.document),
                   .callView = last.callView,
                   .earlierFindings = snapshot.earlierFindings};
    for (const QueryLane& lane : last.queryLanes)
        next.queryLanes.push_back({lane.definition});
    if (const auto calls = last.document->shared<Calls>(); calls && !next.callView)
        next.callView = calls->view();
    next.analyse(progress);
    next.callView.reset();
    workspace.advance(next, mapBetween(*last.document, *next.document));
    workspace.summariseGroups(progress);

    const Expression expression = workspace.expression(0);
    const Scope scope = workspace.scope(0);
    const bool areKnown = scope == snapshot.goals.appliedTo({}, *next.document);
    EventList rows({{next.document,
                     expression.keepsEverything() ? nullptr : select(*next.document, expression, progress),
                     next.offset}});
    Findings findings =
        findIn(workspace.traces(), {scope}, areKnown ? &snapshot.findings : nullptr, progress);
    return {std::move(workspace), std::move(rows), std::move(findings)};
}

void Session::adopt(Prepared prepared, const std::function<TimeRange(const Workspace&)>& shown)
{
    const auto old = std::make_shared<Workspace>(m_workspace);
    const EventList rowsBefore = m_rows.events();
    const OpenTrace& next = prepared.workspace.traces().front();
    const ThreadMap map = mapBetween(*traces().front().document, *next.document);
    const bool hadPath = m_workspace.findingLanes && m_workspace.findingLanes->path;
    for (Background* work : {&m_summarising, &m_finding, &m_explaining, &m_seekingCall})
        work->cancel();
    m_workspace.advance(next, map);
    m_workspace.adoptSummaries(prepared.workspace);
    m_workspace.arrangement.zoom = shown(m_workspace);
    m_scopes = {m_workspace.scope(0)};
    m_findings = std::move(prepared.findings.all);
    m_nothingFound = std::move(prepared.findings.otherwise);
    // What an earlier step had selected belongs to a snapshot that is about to be freed.
    for (std::vector<Step>* steps : {&m_past, &m_future}) {
        for (Step& step : *steps) {
            step = {std::move(step.arrangement), step.range, std::move(step.lanes), step.markers};
            carry(step.arrangement, map);
            carry(step.lanes, map);
        }
    }
    {
        const QSignalBlocker quiet[]{QSignalBlocker(m_rows), QSignalBlocker(m_hits)};
        m_rows.set(std::move(prepared.rows));
        m_hits.clear();
    }
    carry(m_selected.explanation, map);
    if (hadPath && explanation()) {
        FindingLanes lanes = *m_workspace.findingLanes;
        lanes.add(m_workspace, *explanation());
        m_workspace.findingLanes = std::make_shared<const FindingLanes>(std::move(lanes));
    }
    refreshLanes();
    carrySelection(rowsBefore, map);

    m_carrying = &map;
    Q_EMIT tracesChanged();
    Q_EMIT m_rows.changed();
    Q_EMIT findingsChanged();
    m_carrying = nullptr;
    if (!m_search.empty())
        refreshHits();
    m_disposal.start([old](Progress&, const Background::Deliver&) { *old = Workspace(); });
}

void Session::carrySelection(const EventList& before, const ThreadMap& map)
{
    Focus& focus = m_selected.focus;
    const EventList everything = m_rows.events().unfiltered();
    for (std::optional<EventRef>* event :
         {&focus.event, &m_selected.markedEvents[0], &m_selected.markedEvents[1]})
        *event = *event ? sameEvent(**event, before, everything) : std::nullopt;
    if (focus.lane) {
        std::vector keys{*focus.lane};
        carry(keys, map);
        focus.lane = keys.empty() ? std::nullopt : std::optional(keys.front());
    }
    if (const auto lane = std::ranges::find(m_lanes, focus.lane, &ShownLane::key);
        focus.span && lane != m_lanes.end()) {
        // One that was still going on has grown.
        const TimeRange range = focus.span->span.range();
        const int depth = focus.span->depth;
        focus.span = spanAt(lane->lane, range, traces().front().document->trace().range().end);
        if (const auto grown =
                focus.span ? std::nullopt : pickSpan(lane->lane, depth, depth, range.start, 0ns);
            grown && grown->span.range().start == range.start)
            focus.span = grown;
    } else {
        focus.span.reset();
    }
    carry(focus.details, map);
    carry(m_selected.visited, map);
    carry(m_selected.woken, map);
    m_selected.function.reset();
    if (m_selected.instances) {
        InstanceList instances = *m_selected.instances;
        carry(instances.places, map);
        m_selected.instances = std::make_shared<const InstanceList>(std::move(instances));
    }
}

} // namespace tracefin
