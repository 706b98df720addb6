// The workspace, its history, and what follows from it. session_focus.cpp has selecting and going places,
// session_calls.cpp the call filters, and session_live.cpp the step from one snapshot to the next.

#include "widgets/session/session.h"

#include "model/query/summary.h"
#include "model/query/vocabulary.h"
#include "widgets/common/theme.h"

#include <filesystem>

namespace tracefin {
namespace {

constexpr size_t kLongestHistory = 200;
constexpr int kGesturePauseMs = 600;

} // namespace

Session::Findings Session::findIn(const std::vector<OpenTrace>& traces, const std::vector<Scope>& scopes,
                                  const std::vector<Finding>* known, Progress& progress)
{
    Findings found;
    for (size_t trace = 0; trace < traces.size() && !traces[trace].isPreview; ++trace) {
        const Document& document = *traces[trace].document;
        if (const auto explainer = document.explainer())
            explainer->prepare(progress);
        const EarlierFindings& earlier = traces[trace].earlierFindings;
        const bool areKnown = known != nullptr && trace == 0;
        for (Finding& finding : earlier.withoutJudged(areKnown ? *known : document.findings(scopes[trace])))
            found.all.push_back({trace, std::move(finding)});
        for (const Finding& finding : earlier.all) {
            if (scopes[trace].has(finding.place))
                found.all.push_back({trace, finding});
        }
        const bool hasAny = !found.all.empty() && found.all.back().trace == trace;
        found.otherwise.push_back(hasAny ? "" : tracefin::nothingFound(document, scopes[trace]));
    }
    std::ranges::stable_sort(found.all, std::greater(),
                             [](const TraceFinding& each) { return each.finding.importance; });
    return found;
}

Session::Session()
    : m_rows(tr("Filtering"), errorHandler(tr("Filtering"))),
      m_hits(tr("Searching"), errorHandler(tr("Searching"))),
      m_analysing(job(tr("Analysing"))),
      m_summarising(job(tr("Summing up processes"))),
      m_finding(job(tr("Looking for spikes"))),
      m_explaining(job(tr("Explaining"))),
      m_filteringCalls(job(tr("Filtering calls"))),
      m_seekingCall(job(tr("Finding the slowest call")))
{
    connect(this, &Session::failed, this, &Session::noticed);
}

Background::ErrorHandler Session::errorHandler(const QString& activity)
{
    return [this, activity](const QString& message) {
        Q_EMIT failed(tr("%1 failed: %2").arg(activity, message));
    };
}

void Session::write(const std::string& path, const QString& what,
                    std::function<std::vector<std::string>(Progress&)> work)
{
    const QString activity = tr("Writing %1").arg(shown(std::filesystem::path(path).filename().string()));
    m_writers.remove_if([](const Background& writer) { return !writer.isBusy(); });
    m_writers.emplace_back(activity, errorHandler(activity))
        .run([path, work = std::move(work)](
                 Progress& progress) { return attempt(path, [&] { return work(progress); }); },
             [this, path, what](const Result<std::vector<std::string>>& warnings) {
                 if (!warnings)
                     return Q_EMIT failed(shown(warnings.error()));
                 QString message = tr("Exported %1 to %2.").arg(what, shown(path));
                 for (const std::string& warning : *warnings)
                     message += ' ' + shown(warning);
                 warnings->empty() ? Q_EMIT succeeded(message) : Q_EMIT noticed(message);
             });
}

bool Session::isWriting() const
{
    return std::ranges::any_of(m_writers, &Background::isBusy);
}

void Session::reset(Workspace workspace)
{
    const auto pathOf = [](const OpenTrace& trace) { return trace.document->path(); };
    if (!std::ranges::equal(traces(), workspace.traces(), {}, pathOf, pathOf))
        Q_EMIT inputsCleared();
    const auto old = std::make_shared<Workspace>(std::exchange(m_workspace, std::move(workspace)));
    m_workspace.findingLanes.reset();
    m_past.clear();
    m_future.clear();
    m_selected = {};
    m_isAnalysed = false;
    m_explaining.cancel();
    m_seekingCall.cancel();
    m_lanes.clear();
    m_scopes.assign(traces().size(), {});
    // The old rows refer to the old traces, and filtering the new ones takes a moment.
    const QSignalBlocker quiet[]{QSignalBlocker(m_rows), QSignalBlocker(m_hits)};
    m_hits.clear();
    m_rows.find(traces(), {}, kMinTime);
    refreshAll();
    reanalyse();
    m_disposal.start([old](Progress&, const Background::Deliver&) { *old = Workspace(); });
}

void Session::reanalyse()
{
    m_advancing.cancel();
    m_analysing.run(
        [open = traces()](Progress& progress) {
            std::vector<OpenTrace> traces = open;
            for (OpenTrace& trace : traces)
                trace.analyse(progress);
            return traces;
        },
        [this](const std::vector<OpenTrace>& analysed) {
            for (const std::string& problem : m_workspace.adoptAnalysed(analysed))
                Q_EMIT noticed(shown(problem));
            m_isAnalysed = true;
            refreshAll();
        });
}

void Session::refreshLanes()
{
    m_lanes = m_workspace.shownLanes();
    if (!m_isAnalysed || m_summarising.isBusy() || !m_workspace.lacksSummaries())
        return;
    m_summarising.run(
        [workspace = m_workspace](Progress& progress) {
            Workspace summarised = workspace;
            summarised.summariseGroups(progress);
            return summarised;
        },
        [this](const Workspace& summarised) {
            m_summarising.cancel();
            m_workspace.adoptSummaries(summarised);
            refreshLanes();
            Q_EMIT lanesChanged();
        });
}

void Session::refreshAll()
{
    m_summarising.cancel();
    refreshLanes();
    m_findings.reset();
    refreshScope();
    Q_EMIT tracesChanged();
}

void Session::refreshScope()
{
    m_advancing.cancel();
    const std::vector<Scope> before = m_scopes;
    std::vector<Expression> expressions;
    for (size_t trace = 0; trace < traces().size(); ++trace) {
        expressions.push_back(m_workspace.expression(trace));
        m_scopes[trace] = m_workspace.scope(trace);
    }
    m_rows.find(traces(), expressions, m_workspace.markers[0].value_or(zoom().start));
    refreshHits();
    if (m_findings && m_scopes == before)
        return;

    m_findings.reset();
    Q_EMIT findingsChanged();
    m_finding.run(std::bind_front(findIn, traces(), m_scopes, nullptr), [this](Findings found) {
        if (!isEmpty() && !traces().front().isPreview)
            m_findings = std::move(found.all);
        m_nothingFound = std::move(found.otherwise);
        Q_EMIT findingsChanged();
        if (m_findings && m_isAnalysed && m_workspace.savedFocus)
            restoreFocus();
    });
}

Session::Step Session::currentStep() const
{
    return {m_workspace.arrangement, m_workspace.selectedRange, m_workspace.selectedLanes,
            m_workspace.markers,     m_workspace.findingLanes,  m_selected};
}

void Session::edit(const std::function<void(Workspace&)>& change, const char* gesture)
{
    Step before = currentStep();
    const bool continues = gesture && gesture == m_gesture && !m_sinceGesture.hasExpired(kGesturePauseMs);
    apply([&](Workspace& workspace) {
        change(workspace);
        if (workspace.arrangement == before.arrangement && workspace.selectedRange == before.range &&
            workspace.selectedLanes == before.lanes && workspace.findingLanes == before.findingLanes)
            return;
        if (!continues)
            m_past.push_back(std::move(before));
        if (m_past.size() > kLongestHistory)
            m_past.erase(m_past.begin());
        m_future.clear();
        m_gesture = gesture;
        m_sinceGesture.start();
    });
}

void Session::step(int direction)
{
    if (!canStep(direction))
        return;
    auto& from = direction < 0 ? m_past : m_future;
    (direction < 0 ? m_future : m_past).push_back(currentStep());
    Step step = std::move(from.back());
    from.pop_back();
    m_gesture = nullptr;
    m_explaining.cancel();
    m_selected = std::move(step.selected);
    apply([&](Workspace& workspace) {
        workspace.arrangement = std::move(step.arrangement);
        workspace.selectedRange = step.range;
        workspace.selectedLanes = std::move(step.lanes);
        workspace.markers = step.markers;
        workspace.findingLanes = step.findingLanes;
    });
    Q_EMIT focusChanged();
    Q_EMIT explanationChanged();
}

void Session::apply(const std::function<void(Workspace&)>& change)
{
    if (isEmpty())
        return;
    const auto offsets = [&] {
        std::vector<Duration> all;
        std::ranges::transform(traces(), std::back_inserter(all), &OpenTrace::offset);
        return all;
    };
    const auto marks = [&] {
        return std::tuple(m_workspace.markers, m_workspace.bookmarks, m_workspace.timeMode,
                          m_workspace.columns);
    };
    const auto offsetsBefore = offsets();
    const auto marksBefore = marks();
    const Arrangement before = m_workspace.arrangement;
    const auto rangeBefore = m_workspace.selectedRange;
    const TimingGoals goalsBefore = m_workspace.goals;
    const auto lanesBefore = m_workspace.selectedLanes;
    const auto groupBefore = m_workspace.findingLanes;
    change(m_workspace);

    const Arrangement& now = m_workspace.arrangement;
    if (offsets() != offsetsBefore)
        return refreshAll();
    if (now.order != before.order || now.styles != before.styles || now.isCompact != before.isCompact ||
        m_workspace.findingLanes != groupBefore) {
        refreshLanes();
        Q_EMIT lanesChanged();
    }
    if (now.filter != before.filter || m_workspace.selectedRange != rangeBefore ||
        m_workspace.goals != goalsBefore || (rangeBefore && m_workspace.selectedLanes != lanesBefore)) {
        refreshScope();
        Q_EMIT scopeChanged();
    }
    if (now.zoom != before.zoom)
        Q_EMIT zoomChanged();
    if (marks() != marksBefore || m_workspace.selectedLanes != lanesBefore)
        Q_EMIT marksChanged();
}

void Session::setZoom(TimeRange range, const char* gesture)
{
    edit([&](Workspace& workspace) { workspace.arrangement.zoom = workspace.boundedZoom(range); }, gesture);
}

FilterResult<void> Session::setFilter(const std::string& text)
{
    return Filter::parse(text).and_then([&](const Filter& filter) {
        auto checked = checkFields(filter.expression(), documents());
        if (checked)
            edit([&](Workspace& workspace) { workspace.arrangement.filter = filter.text(); });
        return checked;
    });
}

void Session::clearFilter()
{
    setFilter({});
    Q_EMIT inputsCleared();
}

void Session::narrowFilter(const std::string& term)
{
    Filter filter = m_workspace.parsedFilter();
    const auto added = Filter::parse(term);
    if (!added || added->terms.empty())
        return;
    const Expression::Kind kind = added->terms.front().expression.kind;
    const bool isAlternative =
        kind == Expression::Kind::Task || kind == Expression::Kind::Cpus || kind == Expression::Kind::Event;
    std::erase_if(filter.terms, [&](const Filter::Term& each) {
        return each.text == term || (isAlternative && each.expression.kind == kind);
    });
    setFilter(filter.text() + ' ' + term);
}

void Session::search(const std::string& text)
{
    m_search = text;
    refreshHits();
}

void Session::refreshHits()
{
    if (m_search.empty() || isEmpty())
        return m_hits.clear();
    // "pid=12" is text that rows contain; "pid == 12" can only be meant as a filter.
    const auto filter = Filter::parse(m_search);
    const bool isRowText = m_search.find('=') != std::string::npos &&
                           m_search.find_first_of("<>!~") == std::string::npos &&
                           m_search.find("==") == std::string::npos;
    const bool isFilter = filter && !isRowText && checkFields(filter->expression(), documents()) &&
                          unmatchedNames(filter->expression(), documents()).empty();
    std::vector<Expression> expressions;
    for (size_t trace = 0; trace < traces().size(); ++trace)
        expressions.emplace_back(m_workspace.expression(trace))
            .operands.push_back(isFilter ? filter->expression()
                                         : Expression{.kind = Expression::Kind::Text, .literal = m_search});
    m_hits.find(traces(), expressions, m_workspace.markers[0].value_or(zoom().start));
}

} // namespace tracefin
