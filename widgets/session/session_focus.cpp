// Selecting things, going to them, and asking why.

#include "widgets/session/session.h"

#include "model/query/event_details.h"
#include "model/query/summary.h"
#include "model/view/finding_lanes.h"

namespace tracefin {
namespace {

constexpr double kMarginShare = 0.25;

TimeRange centred(Timestamp middle, Duration length)
{
    return {middle - length / 2, middle - length / 2 + length};
}

/// A recording of calls does not say who else ran, but a trace of the same run beside it may. Its threads
/// mean nothing in the first, so the answer keeps only their names.
std::optional<Explanation> accountFor(const std::vector<OpenTrace>& traces, size_t trace, const Place& place)
{
    const Document& own = *traces[trace].document;
    if (own.explainer() || !place.thread)
        return own.explainer() ? own.explainer()->explain(place) : std::nullopt;
    for (const OpenTrace& other : traces) {
        const TimeRange range = place.range.shifted(traces[trace].offset - other.offset);
        const auto explainer = other.document->explainer();
        const auto thread = other.document->threads().find(own.threads()[*place.thread].pid, range.start);
        if (!explainer || !thread || !other.document->trace().range().overlaps(range))
            continue;
        if (auto explanation = explainer->explain({range, thread})) {
            explanation->place = place;
            explanation->chain.clear();
            explanation->path.clear();
            explanation->evidence.clear();
            explanation->blame.reset();
            for (Culprit& culprit : explanation->culprits)
                culprit.thread.reset();
            return explanation;
        }
    }
    return std::nullopt;
}

TimeRange withMargin(TimeRange range)
{
    const Duration margin = scaled(range.length(), kMarginShare);
    return {range.start - margin, range.end + margin};
}

Explanation accountForFinding(const std::vector<OpenTrace>& traces, const TraceFinding& chosen)
{
    const Document& document = *traces[chosen.trace].document;
    Explanation explanation = explain(document, chosen.finding);
    if (const auto other =
            document.explainer() ? std::nullopt : accountFor(traces, chosen.trace, chosen.finding.place)) {
        explanation.culprits = other->culprits;
        explanation.summary += ' ' + other->summary;
    }
    return explanation;
}

/// What is meant may be in any lane of the thread or the CPU, such as that of its calls or interrupts.
bool mayHold(const ShownLane& shown, size_t trace, const Place& place)
{
    return shown.key.trace == trace &&
           (shown.key.id == place.lane ||
            (place.thread ? shown.key.thread == place.thread : place.cpu && shown.lane.cpu == place.cpu));
}

} // namespace

std::optional<TimeRange> Session::selectedTimes() const
{
    const auto& [a, b] = m_workspace.markers;
    return m_workspace.selectedRange || !a || !b || a == b ? m_workspace.selectedRange
                                                           : TimeRange{std::min(*a, *b), std::max(*a, *b)};
}

void Session::focusOn(Focus focus)
{
    if (focus.trace != m_selected.focus.trace)
        m_selected = {.markedEvents = m_selected.markedEvents};
    m_selected.focus = std::move(focus);
    m_selected.woken.clear();
    m_selected.function.reset();
    m_workspace.savedFocus.reset();
}

void Session::selectEvent(const EventRef& event, size_t marker)
{
    const EventList& events = m_rows.events();
    const Timestamp time = events.timeOf(event);
    // An answer stays for as long as the user reads the events that it is about.
    const bool isExplained =
        explanation() && event.part == focus().trace &&
        withMargin(explanation()->episodeOrPlace()).contains(time - traces()[event.part].offset);
    edit(
        [&](Workspace& workspace) {
            workspace.markers = {marker == 0 ? time : workspace.markers[0],
                                 marker == 0 ? std::nullopt : std::optional(time)};
            if (time < zoom().start || time > zoom().end)
                workspace.arrangement.zoom = workspace.boundedZoom(centred(time, zoom().length()));
        },
        "follow");
    focusOn({.trace = event.part,
             .event = event,
             .details = detailsOf(events.documentOf(event), *events.read(event)),
             .isPicked = true});
    m_selected.markedEvents = {marker == 0 ? event : markedEvent(0),
                               marker == 0 ? std::nullopt : std::optional(event)};
    if (!isExplained) {
        m_selected.visited.reset();
        explainWith({}, false);
    }
    Q_EMIT focusChanged();
}

void Session::selectTime(Timestamp time, size_t marker)
{
    edit([&](Workspace& workspace) {
        workspace.markers = {marker == 0 ? time : workspace.markers[0],
                             marker == 0 ? std::nullopt : std::optional(time)};
    });
    m_selected.markedEvents[1].reset();
    if (marker == 0) {
        m_selected = {.focus = {.trace = focus().trace},
                      .instances = m_selected.instances,
                      .instance = m_selected.instance};
        explainWith({}, false);
        Q_EMIT focusChanged();
    }
    Q_EMIT timeWanted(time);
}

void Session::selectSpan(const LaneKey& lane, const PickedSpan& span, std::optional<EventRef> event)
{
    const TimeRange range = span.span.range().shifted(traces()[lane.trace].offset);
    edit([&](Workspace& workspace) {
        workspace.markers = {range.start, range.empty() ? std::nullopt : std::optional(range.end)};
    });
    focusOn({lane.trace, event, lane, span, span.legend->details(span.span), true});
    m_selected.markedEvents = {event};
    const auto& subject = focus().details.subject;
    if (lane.id != kPathLaneId &&
        !(explanation() && subject && explanation()->place.range == subject->range &&
          explanation()->place.thread == subject->thread && m_selected.visited)) {
        m_selected.visited.reset();
        if (subject)
            explainWith(std::bind_front(accountFor, traces(), lane.trace, *subject), false);
        else
            explainWith({}, false);
    }
    Q_EMIT focusChanged();
    if (!event)
        Q_EMIT timeWanted(range.start);
}

void Session::selectRange(TimeRange range, const std::vector<LaneKey>& lanes, const ShownLane* explained)
{
    const size_t trace = explained ? explained->key.trace : focus().trace;
    const Place place{range.shifted(-traces()[trace].offset),
                      explained ? explained->lane.thread : std::nullopt,
                      explained ? explained->lane.cpu : std::nullopt};
    edit([&](Workspace& workspace) {
        workspace.selectedRange = range;
        workspace.selectedLanes = lanes;
        workspace.markers = {range.start, range.end};
    });
    m_selected = {.focus = {.trace = trace}};
    if (place.thread || place.cpu)
        explainWith(std::bind_front(accountFor, traces(), trace, place), false);
    else
        explainWith({}, false);
    Q_EMIT focusChanged();
}

void Session::clearSelection()
{
    edit([](Workspace& workspace) {
        workspace.markers = {};
        workspace.selectedRange.reset();
        workspace.selectedLanes.clear();
        workspace.findingLanes.reset();
        workspace.savedFocus.reset();
    });
    m_selected = {};
    explainWith({}, false);
    Q_EMIT focusChanged();
    Q_EMIT inputsCleared();
}

void Session::goToHit(int direction)
{
    const EventList& hits = m_hits.events();
    if (hits.size() == 0)
        return;
    const auto& event = focus().event;
    const int64_t here = raw(event ? hits.rowOf(*event) : hits.rowAt(zoom().start));
    const int64_t next = direction < 0 ? here - 1 : here + (event && hits.contains(*event) ? 1 : 0);
    selectEvent(*hits.row(Row{(next + hits.size()) % hits.size()}));
}

void Session::centreOn(Timestamp time)
{
    edit([&](Workspace& workspace) {
        workspace.arrangement.zoom = workspace.boundedZoom(centred(time, zoom().length()));
        workspace.markers = {time};
    });
    m_selected.markedEvents = {};
    Q_EMIT timeWanted(time);
}

void Session::showLane(const LaneKey& lane)
{
    if (std::ranges::count(m_lanes, lane, &ShownLane::key) == 0) {
        edit([&](Workspace& workspace) {
            workspace.show(lane);
            if (const ThreadGroup* group =
                    lane.thread ? traces()[lane.trace].groups->of(*lane.thread) : nullptr)
                workspace.arrangement.styles[{lane.trace, group->id}].folded = false;
        });
    }
    Q_EMIT laneWanted(lane);
}

void Session::goToEvidence(const Evidence& evidence)
{
    const size_t trace = focus().trace;
    const Timestamp time = evidence.time + traces()[trace].offset;
    const EventList& events = m_rows.events();
    // Several events may share a time that is rounded to the microsecond.
    for (const EventRef& each : events.rows(events.rowAt(time), 256)) {
        const Trace& own = events.documentOf(each).trace();
        if (each.part != trace || events.timeOf(each) != time || own.cpuOf(each.stream) != evidence.cpu ||
            !evidence.text.starts_with(own.schema()[events.read(each)->type].name()))
            continue;
        if (!zoom().contains(time))
            setZoom(centred(time, zoom().length()));
        focusOn({.trace = trace,
                 .event = each,
                 .details = detailsOf(events.documentOf(each), *events.read(each))});
        return Q_EMIT focusChanged();
    }
    // The filter hides it.
    centreOn(time);
}

void Session::goTo(size_t trace, const Place& place)
{
    if (const LaneKey heading{trace, place.lane}; traces()[trace].groups->find(place.lane)) {
        edit([&](Workspace& workspace) {
            workspace.findingLanes.reset();
            workspace.showGroup(heading, place.range);
        });
        return Q_EMIT laneWanted(heading);
    }
    goToInstance(std::make_shared<const InstanceList>(InstanceList{trace, {place}}), 0);
}

void Session::goToInstance(std::shared_ptr<const InstanceList> instances, size_t index)
{
    const size_t trace = instances->trace;
    const Place place = instances->places[index];
    visit(trace, place, true);
    m_selected.visited = place;
    m_selected.instances = std::move(instances);
    m_selected.instance = index;
    const auto current = currentFinding();
    if (const TraceFinding* own = current ? &(*m_findings)[*current] : nullptr;
        own && own->finding.place == place) {
        // An episode of many short waits is shown whole.
        if (const auto& why = own->finding.explanation;
            why && why->episodeOrPlace().length() > scaled(why->place.range.length(), 1.2)) {
            const TimeRange range = why->episodeOrPlace().shifted(traces()[trace].offset);
            apply([&](Workspace& workspace) {
                workspace.arrangement.zoom = workspace.boundedZoom(withMargin(range));
                workspace.markers = {range.start, range.end};
            });
        }
        explainWith(std::bind_front(accountForFinding, traces(), *own), true);
    } else {
        explainWith(std::bind_front(accountFor, traces(), trace, place), true);
    }
    Q_EMIT focusChanged();
}

void Session::stepInstance(int direction)
{
    const size_t next = m_selected.instance + static_cast<size_t>(direction);
    if (m_selected.instances && next < m_selected.instances->places.size())
        goToInstance(m_selected.instances, next);
}

void Session::stepTo(size_t trace, const Place& place)
{
    visit(trace, place, false);
    m_selected.visited.reset();
    m_selected.focus.isPicked = true;
    if (const auto& subject = focus().details.subject)
        explainWith(std::bind_front(accountFor, traces(), trace, *subject), false);
    else
        explainWith({}, false);
    Q_EMIT focusChanged();
}

std::optional<size_t> Session::currentFinding() const
{
    const auto& instances = m_selected.instances;
    if (!m_findings || !m_selected.visited || !instances || !instances->isOfFinding)
        return std::nullopt;
    // One place may be a finding's own, and an incident of another.
    for (const bool isOwn : {true, false}) {
        for (size_t index = 0; const auto& [trace, finding] : *m_findings) {
            if (trace == instances->trace &&
                (isOwn ? finding.place == m_selected.visited
                       : std::ranges::count(finding.incidents, *m_selected.visited) > 0))
                return index;
            ++index;
        }
    }
    return std::nullopt;
}

void Session::goToFinding(size_t index, std::optional<size_t> incident)
{
    if (!m_findings || index >= m_findings->size())
        return;
    const auto& [trace, finding] = (*m_findings)[index];
    InstanceList list{trace, finding.incidents, "occurrences", finding.count, true};
    auto own = std::ranges::find(list.places, finding.place.range, &Place::range);
    if (own == list.places.end() && !incident)
        own = list.places.insert(list.places.begin(), finding.place);
    if (own != list.places.end())
        *own = finding.place;
    list.count = std::max(list.count, std::ssize(list.places));
    const size_t chosen = incident.value_or(own - list.places.begin());
    goToInstance(std::make_shared<const InstanceList>(std::move(list)), chosen);
}

void Session::visit(size_t trace, const Place& place, bool zooms)
{
    const TimeRange range = place.range.shifted(traces()[trace].offset);
    FindingLanes own{trace, tr("Selection").toStdString()};
    own.add(m_workspace, place);
    const auto key = own.lanes.empty() ? std::nullopt : std::optional(own.lanes.front());
    edit(
        [&](Workspace& workspace) {
            // A step from one task to the next keeps the lanes that it came by.
            if (const auto& earlier = workspace.findingLanes; !zooms && earlier && earlier->trace == trace)
                (own = *earlier).add(workspace, place);
            if (zooms || (key && std::ranges::count(m_lanes, *key, &ShownLane::key) == 0))
                workspace.findingLanes = key ? std::make_shared<const FindingLanes>(own) : nullptr;
            if (zooms && !range.empty())
                workspace.arrangement.zoom = workspace.boundedZoom(withMargin(range));
            else if (!zoom().contains(range.start))
                workspace.arrangement.zoom = workspace.boundedZoom(centred(range.start, zoom().length()));
            workspace.markers = {range.start, range.empty() ? std::nullopt : std::optional(range.end)};
        },
        zooms ? "visit" : "step");
    m_gesture = nullptr;

    const Document& document = *traces()[trace].document;
    Focus found{.trace = trace,
                .event = pickEvent(m_rows.events(), trace, place.thread ? std::nullopt : place.cpu,
                                   place.thread, place.range.start, 0ns)};
    for (const ShownLane& shown : m_lanes) {
        const auto span = mayHold(shown, trace, place)
                              ? spanAt(shown.lane, place.range, document.trace().range().end)
                              : std::nullopt;
        if (span && (!found.span || shown.key == key))
            std::tie(found.lane, found.span) = std::pair(shown.key, span);
    }
    if (found.span || found.event)
        found.details = found.span ? found.span->legend->details(found.span->span)
                                   : detailsOf(document, *m_rows.events().read(*found.event));
    focusOn(found);
    m_selected.markedEvents = {};
    if (!found.event)
        Q_EMIT timeWanted(range.start);
    if (key)
        Q_EMIT laneWanted(found.lane.value_or(m_workspace.topOf(*key)));
}

void Session::explainWith(std::function<std::optional<Explanation>()> work, bool showsLanes)
{
    using Found = std::pair<std::optional<Explanation>, std::vector<Link>>;
    m_explaining.cancel();
    m_selected.explanation.reset();
    if (!work)
        return Q_EMIT explanationChanged();
    const auto& subject = focus().details.subject;
    const Place run{focus().span ? focus().span->span.range() : TimeRange(),
                    focus().span && subject ? subject->thread : std::nullopt};
    m_explaining.run(
        [work = std::move(work), document = traces()[focus().trace].document, run](Progress&) {
            const auto explainer = run.thread ? document->explainer() : nullptr;
            return Found(work(), explainer ? explainer->wakeupsBy(run) : std::vector<Link>());
        },
        [this, showsLanes](Found found) {
            std::tie(m_selected.explanation, m_selected.woken) = std::move(found);
            // These lanes belong to the step that led here, so they make none of their own.
            if (showsLanes && explanation() && m_workspace.findingLanes) {
                FindingLanes lanes = *m_workspace.findingLanes;
                lanes.add(m_workspace, *explanation());
                if (m_selected.instances && m_selected.instances->isOfFinding)
                    lanes.title = tr("This finding").toStdString();
                apply([&](Workspace& workspace) {
                    workspace.findingLanes = std::make_shared<const FindingLanes>(lanes);
                });
            }
            Q_EMIT explanationChanged();
        });
}

Workspace Session::workspaceToSave() const
{
    Workspace workspace = m_workspace;
    if (workspace.savedFocus || (!m_selected.visited && !focus().span && !focus().event))
        return workspace;
    workspace.savedFocus = {focus().trace, m_selected.visited, currentFinding().has_value(), focus().lane,
                            focus().span ? focus().span->span.range() : TimeRange()};
    if (focus().event)
        workspace.savedFocus->event = m_rows.events().unfiltered().rowOf(*focus().event);
    return workspace;
}

void Session::restoreFocus()
{
    const SavedFocus saved = *std::exchange(m_workspace.savedFocus, std::nullopt);
    const TimeRange zoomBefore = zoom();
    const auto markersBefore = m_workspace.markers;
    const std::vector<Step> past = m_past;
    const EventList everything = m_rows.events().unfiltered();
    const auto event = saved.event && raw(*saved.event) >= 0 ? everything.row(*saved.event) : std::nullopt;
    for (size_t index = 0; saved.visited && saved.isFinding && index < m_findings->size(); ++index) {
        const auto& [trace, finding] = (*m_findings)[index];
        const auto incident = std::ranges::find(finding.incidents, *saved.visited);
        if (trace == saved.trace && !m_selected.visited &&
            (finding.place == saved.visited || incident != finding.incidents.end()))
            goToFinding(index, finding.place == saved.visited
                                   ? std::nullopt
                                   : std::optional<size_t>(incident - finding.incidents.begin()));
    }
    if (saved.visited && !m_selected.visited)
        goTo(saved.trace, *saved.visited);
    const auto lane = std::ranges::find(m_lanes, saved.lane, &ShownLane::key);
    const Timestamp end = traces()[saved.trace].document->trace().range().end;
    if (const auto span =
            saved.visited || lane == m_lanes.end() ? std::nullopt : spanAt(lane->lane, saved.span, end))
        selectSpan(LaneKey(lane->key), *span, event && event->part == saved.trace ? event : std::nullopt);
    else if (event && !saved.visited)
        selectEvent(*event);
    apply([&](Workspace& workspace) {
        workspace.arrangement.zoom = zoomBefore;
        workspace.markers = markersBefore;
    });
    m_past = past;
    Q_EMIT zoomChanged();
}

} // namespace tracefin
