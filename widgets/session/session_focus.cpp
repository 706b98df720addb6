// Selecting things, going to them, and asking why.

#include "widgets/session/session.h"

#include "model/query/event_details.h"
#include "model/query/summary.h"
#include "model/view/path_lane.h"

namespace tracefin {
namespace {

constexpr double kMarginShare = 0.25;

TimeRange centred(Timestamp middle, Duration length)
{
    return {middle - length / 2, middle - length / 2 + length};
}

/// The span that is the place, or else the one in which it starts.
std::optional<PickedSpan> spanAt(const Lane& lane, TimeRange range, Timestamp traceEnd)
{
    for (const SpanLayer& layer : lane.layers) {
        if (const auto span = layer.spans->from(range.start); span && span->range() == range)
            return PickedSpan{*span, layer.legend, layer.depth};
    }
    if (const auto picked = pickSpan(lane, 0, INT32_MAX, range.start, 0ns); picked && range.empty())
        return picked;
    const auto rest = baselineAt(lane, range.start, traceEnd);
    return rest && rest->range() == range ? std::optional(PickedSpan{*rest, lane.baselineLegend})
                                          : std::nullopt;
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

} // namespace

void Session::selectEvent(const EventRef& event, size_t marker)
{
    const EventList& events = m_rows.events();
    const Timestamp time = events.timeOf(event);
    m_markedEvents[marker] = event;
    if (event.part != m_focus.trace)
        explainWith({}, false);
    m_focus = {.trace = event.part,
               .event = event,
               .details = detailsOf(events.documentOf(event), *events.read(event))};
    edit(
        [&](Workspace& workspace) {
            workspace.markers[marker] = time;
            if (time < zoom().start || time > zoom().end)
                workspace.arrangement.zoom = workspace.boundedZoom(centred(time, zoom().length()));
        },
        "follow");
    Q_EMIT focusChanged();
}

void Session::selectSpan(const LaneKey& lane, const PickedSpan& span, std::optional<EventRef> event)
{
    m_focus = {lane.trace, event, lane, span, span.legend->details(span.span)};
    if (m_focus.details.subject)
        explain(lane.trace, *m_focus.details.subject);
    else if (lane.id != kPathLaneId)
        explainWith({}, false);
    Q_EMIT focusChanged();
}

void Session::clearSelection()
{
    m_focus = {};
    m_markedEvents = {};
    m_currentFinding.reset();
    explainWith({}, false);
    edit([](Workspace& workspace) {
        workspace.markers = {};
        workspace.selectedRange.reset();
    });
    Q_EMIT focusChanged();
    Q_EMIT findingsChanged();
}

void Session::goToHit(int direction)
{
    const EventList& hits = m_hits.events();
    if (hits.size() == 0)
        return;
    const bool isOnHit = m_focus.event && hits.contains(*m_focus.event);
    const int64_t here = raw(m_focus.event ? hits.rowOf(*m_focus.event) : hits.rowAt(zoom().start));
    const int64_t next = direction < 0 ? here - 1 : here + (isOnHit ? 1 : 0);
    selectEvent(*hits.row(Row{(next + hits.size()) % hits.size()}));
}

void Session::centreOn(Timestamp time)
{
    edit([&](Workspace& workspace) {
        workspace.arrangement.zoom = workspace.boundedZoom(centred(time, zoom().length()));
        workspace.markers[0] = time;
    });
    m_markedEvents[0].reset();
    Q_EMIT timeWanted(time);
}

void Session::goToEvidence(const Evidence& evidence)
{
    const size_t trace = m_focus.trace;
    const Timestamp time = evidence.time + traces()[trace].offset;
    const EventList& events = m_rows.events();
    // Several events may share a time that is rounded to the microsecond.
    for (const EventRef& each : events.rows(events.rowAt(time), 256)) {
        const Trace& own = events.documentOf(each).trace();
        if (each.part == trace && events.timeOf(each) == time && own.cpuOf(each.stream) == evidence.cpu &&
            evidence.text.starts_with(own.schema()[events.read(each)->type].name()))
            return selectEvent(each);
    }
    // The filter hides it.
    centreOn(time);
}

void Session::goTo(size_t trace, const Place& place)
{
    visit(trace, place, true);
    if (!place.range.empty())
        explainWith(std::bind_front(accountFor, traces(), trace, place), true);
}

void Session::stepTo(size_t trace, const Place& place)
{
    visit(trace, place, false);
}

void Session::goToFinding(size_t index)
{
    if (!m_findings || index >= m_findings->size())
        return;
    const TraceFinding chosen = (*m_findings)[index];
    m_currentFinding = index;
    visit(chosen.trace, chosen.finding.place, true);
    // An episode of many short waits is shown whole.
    if (const auto& why = chosen.finding.explanation;
        why && why->episodeOrPlace().length() > scaled(why->place.range.length(), 1.2)) {
        const TimeRange range = why->episodeOrPlace().shifted(traces()[chosen.trace].offset);
        const Duration margin = scaled(range.length(), kMarginShare);
        apply([&](Workspace& workspace) {
            workspace.arrangement.zoom = workspace.boundedZoom({range.start - margin, range.end + margin});
            workspace.markers = {range.start, range.end};
        });
    }
    explainWith(
        [traces = traces(), chosen] {
            const Document& document = *traces[chosen.trace].document;
            Explanation explanation = tracefin::explain(document, chosen.finding);
            if (const auto other = document.explainer()
                                       ? std::nullopt
                                       : accountFor(traces, chosen.trace, chosen.finding.place)) {
                explanation.culprits = other->culprits;
                explanation.summary += ' ' + other->summary;
            }
            return explanation;
        },
        true);
    Q_EMIT findingsChanged();
}

void Session::visit(size_t trace, const Place& place, bool zooms)
{
    const TimeRange range = place.range.shifted(traces()[trace].offset);
    std::optional<LaneKey> key;
    edit(
        [&](Workspace& workspace) {
            key = workspace.reveal(trace, place);
            const Duration margin = scaled(range.length(), kMarginShare);
            if (zooms && !range.empty())
                workspace.arrangement.zoom =
                    workspace.boundedZoom({range.start - margin, range.end + margin});
            else if (!zoom().contains(range.start))
                workspace.arrangement.zoom = workspace.boundedZoom(centred(range.start, zoom().length()));
            if (zooms)
                workspace.markers = {range.start, range.empty() ? workspace.markers[1] : range.end};
        },
        zooms ? "visit" : "step");
    if (zooms)
        m_markedEvents = {};
    m_gesture = nullptr;

    const auto event = pickEvent(m_rows.events(), trace, place.thread ? std::nullopt : place.cpu,
                                 place.thread, place.range.start, 0ns);
    m_focus = {.trace = trace, .event = event};
    if (event)
        m_focus.details = detailsOf(*traces()[trace].document, *m_rows.events().read(*event));
    // What is meant may be in any lane of the thread, such as that of its calls.
    for (const ShownLane& shown : m_lanes) {
        const bool isMeant = key && (shown.key == *key || (key->thread && shown.key.thread == key->thread &&
                                                           shown.key.trace == trace));
        if (const auto span = isMeant && !m_focus.span ? spanAt(shown.lane, place.range,
                                                                traces()[trace].document->trace().range().end)
                                                       : std::nullopt)
            selectSpan(shown.key, *span, event);
    }
    if (!m_focus.span) {
        explainWith({}, false);
        Q_EMIT focusChanged();
    }
    if (!event)
        Q_EMIT timeWanted(range.start);
    if (key)
        Q_EMIT laneWanted(*key);
}

void Session::explain(size_t trace, const Place& place)
{
    if (std::exchange(m_focus.trace, trace) != trace)
        m_focus = {.trace = trace};
    explainWith(std::bind_front(accountFor, traces(), trace, place), false);
}

void Session::showPath()
{
    apply([&](Workspace& workspace) {
        workspace.showPath(m_focus.trace, m_explanation ? &*m_explanation : nullptr);
    });
}

void Session::explainWith(std::function<std::optional<Explanation>()> work, bool showsChain)
{
    m_explaining.cancel();
    m_explanation.reset();
    showPath();
    if (!work)
        return Q_EMIT explanationChanged();
    m_explaining.run([work = std::move(work)](Progress&) { return work(); },
                     [this, showsChain](std::optional<Explanation> explanation) {
                         m_explanation = std::move(explanation);
                         // These lanes belong to the step that led here, so they make none of their own.
                         apply([&](Workspace& workspace) {
                             for (const Link& link :
                                  showsChain&& m_explanation ? m_explanation->chain : std::vector<Link>()) {
                                 if (link.from.thread && link.to.thread)
                                     workspace.show(LaneKey::of(m_focus.trace, *link.from.thread),
                                                    LaneKey::of(m_focus.trace, *link.to.thread));
                             }
                         });
                         if (showsChain)
                             showPath();
                         Q_EMIT explanationChanged();
                     });
}

} // namespace tracefin
