#include "app/window/live_view.h"

#include "model/open/open_document.h"
#include "widgets/common/theme.h"

#include <QApplication>
#include <QSplitter>
#include <QTabBar>

#include <thread>

namespace tracefin {
namespace {

constexpr Duration kUsualWidth = 5s;
/// A narrower view would show unrelated moments, one after the other.
constexpr Duration kLeastWidth = 500ms;
constexpr int kRetryMs = 10;
/// Tables and charts get this long to finish with one snapshot before the next comes.
constexpr int kPatienceMs = 1000;

std::set<std::string> disabledIn(const Document& document)
{
    std::set<std::string> names;
    for (const Plugin& plugin : document.plugins()) {
        if (!document.isEnabled(plugin.name))
            names.insert(plugin.name);
    }
    return names;
}

} // namespace

/// What the window's thread shares with the one that steps through the trace.
struct LiveView::Run {
    explicit Run(live::Request request) : trace(std::move(request)) {}

    SnapshotSettings current()
    {
        const std::scoped_lock lock(mutex);
        return settings;
    }
    Snapshot whole(Progress& own) { return trace.whole(current(), own); }

    live::LiveTrace trace;
    Progress progress;
    std::mutex mutex;
    SnapshotSettings settings;
    std::thread thread;
};

LiveView::LiveView(Session& session, std::vector<Plugin> plugins, QWidget& panes)
    : m_session(session),
      m_plugins(std::move(plugins)),
      m_panes(panes),
      m_loadingWhole(session.job(tr("Loading all that is held"))),
      m_closing(session.job({}))
{
    m_retry.setSingleShot(true);
    m_retry.setInterval(kRetryMs);
    connect(&m_retry, &QTimer::timeout, this, &LiveView::showPending);
    connect(&session, &Session::tracesChanged, this, &LiveView::followSession);
    for (const auto signal : {&Session::lanesChanged, &Session::scopeChanged})
        connect(&session, signal, this, &LiveView::sendSettings);
    connect(&session, &Session::focusChanged, this, [this] {
        if (const Selected& selected = m_session.selected(); selected.visited || selected.focus.isPicked)
            pause();
    });
    connect(&session, &Session::zoomChanged, this, [this] {
        if (!m_run || m_isSteering)
            return;
        pause();
        if (m_session.zoom().start <= m_session.workspace().range().start)
            showWhole();
    });
}

LiveView::~LiveView()
{
    disconnect();
    close();
}

void LiveView::follow(live::Request request, std::function<void(Workspace&)> adjust)
{
    const QString name = shown(nameOfInput(request.path));
    std::shared_ptr<Run> run;
    try {
        run = std::make_shared<Run>(std::move(request));
    } catch (const Failure& failure) {
        return Q_EMIT warned(shown(failure.what()));
    }
    close();
    m_session.reset({});
    m_run = run;
    m_adjust = std::move(adjust);
    m_width = kUsualWidth;
    m_status = {.source = Status::Source::Running, .name = name};
    sendSettings();
    qApp->installEventFilter(this);
    run->thread = std::thread([this, &own = *run, weak = std::weak_ptr(run)] {
        Background::lowerThreadPriority();
        try {
            for (bool isLast = false; !isLast;) {
                auto step = std::make_shared<live::Step>(own.trace.advance(own.current(), own.progress));
                isLast = step->isLast;
                // Closing cancels on the window's thread, so whatever passes this test finds `this` alive.
                const auto deliver = [this, weak, step] {
                    if (const auto alive = weak.lock(); alive && !alive->progress.isCancelled())
                        take(std::move(*step));
                };
                QMetaObject::invokeMethod(qApp, deliver, Qt::QueuedConnection);
            }
        } catch (const Cancelled&) {
            return;
        }
    });
    Q_EMIT statusChanged();
}

void LiveView::close()
{
    if (!m_run)
        return;
    qApp->removeEventFilter(this);
    m_run->progress.cancel();
    m_run->trace.stop();
    // The recorder may take a moment to put tracing back.
    const auto run = std::make_shared<std::shared_ptr<Run>>(std::move(m_run));
    m_closing.start(
        [run](Progress&, const Background::Deliver&) { std::exchange(*run, nullptr)->thread.join(); });
    m_loadingWhole.cancel();
    m_pending.reset();
    m_lacksNewest = false;
    m_shown.reset();
    m_sinceShown.invalidate();
    m_status = {};
    Q_EMIT statusChanged();
}

void LiveView::take(live::Step step)
{
    for (const std::string& warning : step.warnings)
        Q_EMIT warned(shown(warning));
    if (!step.failure.empty())
        Q_EMIT warned(shown(step.failure) +
                      (step.snapshot ? tr(" What had arrived can still be saved.") : ""));
    if (step.isLast)
        m_status.source = step.failure.empty() ? Status::Source::Ended : Status::Source::Failed;
    m_status.silence = step.silence;
    m_status.isBehind = step.isBehind;
    m_status.findingsSincePause += m_status.isPaused ? static_cast<int>(step.news.size()) : 0;
    if (step.snapshot) {
        const Trace& trace = step.snapshot->document->trace();
        m_status.held = step.snapshot->held;
        m_status.eventsPerSecond = static_cast<double>(trace.eventCount()) /
                                   share(std::max(trace.range().length(), Duration(1ms)), 1s);
        m_lacksNewest = step.snapshot->generation != m_generation;
        if (!m_lacksNewest)
            m_pending = std::move(step.snapshot);
    }
    showPending();
    Q_EMIT statusChanged();
}

void LiveView::showPending()
{
    if (m_status.isPaused)
        return;
    if (!m_pending)
        return replaceDiscarded();
    if (m_session.isEmpty())
        return showFirst(*std::exchange(m_pending, std::nullopt));
    // A menu or a dialog is about the snapshot that it was opened on.
    if (QApplication::activePopupWidget() || QApplication::activeModalWidget() ||
        m_session.isChangingTraces() ||
        (!Background::busyOnes().empty() && !m_sinceShown.hasExpired(kPatienceMs)))
        return m_retry.start();
    m_sinceShown.start();
    // It stays pending until it is shown, since a new filter cancels the advance.
    m_session.advance(*m_pending, [this, isWhole = m_pending->isWhole](const Workspace& workspace) {
        if (m_pending && m_pending->document == workspace.traces().front().document)
            m_pending.reset();
        m_showsWhole = isWhole;
        m_sinceShown.start();
        return followingZoom(workspace);
    });
    m_retry.start();
}

void LiveView::replaceDiscarded()
{
    const bool isNextComing = m_status.source == Status::Source::Running && m_status.silence < kLongSilence;
    if (!m_lacksNewest || isNextComing || m_loadingWhole.isBusy())
        return;
    m_loadingWhole.run(std::bind_front(&Run::whole, m_run), [this](Snapshot whole) {
        if (std::exchange(m_lacksNewest, false))
            m_pending = std::move(whole);
        showPending();
    });
}

void LiveView::showFirst(const Snapshot& snapshot)
{
    Workspace workspace;
    workspace.add({.document = snapshot.document, .earlierFindings = snapshot.earlierFindings});
    if (const auto adjusted = attempt("The command line", [&] { m_adjust ? m_adjust(workspace) : void(); });
        !adjusted)
        Q_EMIT warned(shown(adjusted.error()));
    workspace.arrangement.zoom = followingZoom(workspace);
    m_shown = snapshot.document;
    m_showsWhole = snapshot.isWhole;
    m_sinceShown.start();
    m_session.reset(std::move(workspace));
}

void LiveView::showWhole()
{
    if (m_showsWhole || m_loadingWhole.isBusy())
        return;
    m_loadingWhole.run(std::bind_front(&Run::whole, m_run), [this](Snapshot whole) {
        const TimeRange before = m_session.workspace().range();
        m_session.advance(std::move(whole), [this, before](const Workspace& workspace) {
            m_showsWhole = true;
            const TimeRange zoom = workspace.arrangement.zoom;
            if (const auto& visited = m_session.selected().visited;
                visited && visited->range.start < before.start)
                QMetaObject::invokeMethod(this, [this] { m_session.stepInstance(0); }, Qt::QueuedConnection);
            return zoom.start <= before.start && zoom.end >= before.end ? workspace.paddedRange() : zoom;
        });
    });
}

TimeRange LiveView::followingZoom(const Workspace& workspace) const
{
    const TimeRange range = workspace.range();
    const Duration width = std::min(m_width, range.length());
    return {range.end - width, range.end + width / 100};
}

void LiveView::followSession()
{
    if (!m_run)
        return;
    const auto& traces = m_session.traces();
    if (m_session.carrying()) {
        m_shown = traces.front().document;
        if (!m_status.isPaused)
            Q_EMIT m_session.timeWanted(m_session.workspace().range().end);
    } else if (traces.size() == 1 && traces.front().document == m_shown.lock()) {
        const auto nameOf = [](const Plugin& plugin) { return plugin.name; };
        const SnapshotSettings sent = m_run->current();
        const Document& document = *traces.front().document;
        if (m_session.workspace().rules != m_rules ||
            !std::ranges::equal(document.plugins(), sent.plugins, {}, nameOf, nameOf) ||
            disabledIn(document) != sent.disabledPlugins) {
            ++m_generation;
            m_lacksNewest |= m_pending.has_value();
            m_pending.reset();
            m_loadingWhole.cancel();
        }
    } else if (!traces.empty() || m_sinceShown.isValid()) {
        return close();
    }
    sendSettings();
}

void LiveView::sendSettings()
{
    if (!m_run)
        return;
    SnapshotSettings settings{.plugins = m_plugins};
    if (const auto document = m_shown.lock(); document && !m_session.isEmpty()) {
        settings = {document->plugins(), disabledIn(*document), m_session.workspace().goals};
        for (const ThreadId thread : m_session.workspace().chosenThreads())
            settings.threads.push_back(document->threads()[thread]);
        if (m_status.isPaused)
            settings.viewed = document->trace().range();
        m_rules = m_session.workspace().rules;
    }
    settings.generation = m_generation;
    const std::scoped_lock lock(m_run->mutex);
    m_run->settings = std::move(settings);
}

void LiveView::pause()
{
    if (!m_run || m_status.isPaused || m_session.isEmpty())
        return;
    m_status.isPaused = true;
    m_status.findingsSincePause = 0;
    m_session.cancelAdvance();
    sendSettings();
    Q_EMIT statusChanged();
}

void LiveView::resume()
{
    if (!m_run || !m_status.isPaused)
        return;
    m_loadingWhole.cancel();
    m_session.cancelAdvance();
    if (const Duration width = m_session.zoom().length();
        width >= kLeastWidth && m_session.zoom() != followingZoom(m_session.workspace()))
        m_width = width;
    m_isSteering = true;
    m_session.setZoom(followingZoom(m_session.workspace()));
    m_isSteering = false;
    m_status.isPaused = false;
    sendSettings();
    showPending();
    Q_EMIT statusChanged();
}

void LiveView::stop()
{
    if (m_status.source != Status::Source::Running)
        return;
    m_run->trace.stop();
    m_status.source = Status::Source::Stopping;
    Q_EMIT statusChanged();
}

void LiveView::save(const std::string& path)
{
    m_session.write(path, tr("what is held"), [run = m_run, path](Progress& progress) {
        return live::save(*run->trace.whole({}, progress).document, path, progress);
    });
}

bool LiveView::eventFilter(QObject* target, QEvent* event)
{
    // Choosing a tab or moving a splitter only changes how one watches.
    if (const auto* widget = qobject_cast<QWidget*>(target);
        (event->type() == QEvent::MouseButtonPress || event->type() == QEvent::Wheel) && widget &&
        m_panes.isAncestorOf(widget) && !qobject_cast<const QTabBar*>(widget) &&
        !qobject_cast<const QSplitterHandle*>(widget))
        pause();
    return false;
}

} // namespace tracefin
