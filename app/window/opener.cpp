#include "app/window/opener.h"

#include "app/window/load_limits_dialog.h"
#include "model/symbols/missing_symbols.h"
#include "model/view/view_file.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"

#include <QDir>
#include <QFileDialog>
#include <QStandardPaths>

namespace tracefin {
namespace {

constexpr int kMostRecent = 10;
const QString kRecent = "recent";

std::string ownFile(QStandardPaths::StandardLocation base, const QString& folder, const std::string& name)
{
    const QString path = QStandardPaths::writableLocation(base) + "/tracefin/" + folder;
    QDir().mkpath(path);
    return path.toStdString() + '/' + name;
}

std::string lastViewPath(const std::string& fingerprint)
{
    return ownFile(QStandardPaths::GenericDataLocation, "last-views", fingerprint + ".json");
}

/// Call filters go with the program, or else with the file's name, so that they outlive a new recording.
QString callFiltersKey(const OpenTrace& trace)
{
    const std::string& program = trace.document->trace().recording().program;
    const QFileInfo file(QString::fromStdString(program.empty() ? trace.document->path() : program));
    return "call_filters/" + file.absoluteFilePath().toUtf8().toPercentEncoding();
}

void recordRecent(const std::string& path)
{
    const QString absolute = QFileInfo(QString::fromStdString(path)).absoluteFilePath();
    QStringList recent = Opener::recentFiles();
    recent.removeAll(absolute);
    recent.prepend(absolute);
    Settings().setValue(kRecent, recent.mid(0, kMostRecent));
}

} // namespace

Opener::Opener(Session& session, std::vector<Plugin> plugins, QWidget& window)
    : m_session(session),
      m_plugins(std::move(plugins)),
      m_window(window),
      m_loading({},
                [this](const QString& message) {
                    endPreview();
                    Q_EMIT failed(message);
                }),
      m_indexing({}, [this](const QString& message) { Q_EMIT failed(message); })
{
    connect(&m_loading, &Background::abandoned, this, &Opener::endPreview);
    connect(&session, &Session::sysrootChosen, this, [this](size_t trace, const std::string& folder) {
        SavedView view = SavedView::of(m_session.workspaceToSave());
        view.sources[trace].symbols.sysroot = folder;
        reloadView(std::move(view));
    });
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, this,
            [this](const QString& path) { Q_EMIT changedOnDisk(QFileInfo(path).fileName()); });
}

QStringList Opener::recentFiles()
{
    return Settings().value(kRecent).toStringList();
}

std::string Opener::examplePath()
{
    QFile example(":/example.dat");
    const std::string path = ownFile(QStandardPaths::GenericCacheLocation, ".", "example.dat");
    if (example.open(QFile::ReadOnly) && QFileInfo(QString::fromStdString(path)).size() != example.size())
        attempt(path, [&] { replaceFile(path, example.readAll().toStdString()); });
    return QDir::cleanPath(QString::fromStdString(path)).toStdString();
}

void Opener::open(OpenRequest request)
{
    std::optional<TakenView> taken;
    try {
        taken = takeView(request.paths, std::bind_front(&Opener::askForTrace, this));
    } catch (const Failure& failure) {
        return Q_EMIT failed(QString::fromStdString(failure.what()));
    }
    const auto view = taken ? std::optional(taken->view) : std::nullopt;
    if (taken && taken->gaveTraces) {
        if (m_remembers)
            recordRecent(taken->path);
        // A KernelShark session is not ours to save over.
        request.viewPath = view->sources.front().fingerprint.empty() ? "" : taken->path;
    }
    if (!request.paths.empty())
        return load(request, view);
    if (!view || m_session.isEmpty())
        return Q_EMIT failed(tr("That file holds filters only. Open a trace first, and then the filters."));
    QStringList problems;
    m_session.edit([&](Workspace& current) {
        for (const std::string& problem : view->applyTo(current))
            problems << shown(problem);
    });
    Q_EMIT opened(problems);
}

std::string Opener::askForTrace(const std::string& viewFile, const SavedView::Source& source) const
{
    const QString name = QFileInfo(QString::fromStdString(source.path)).fileName();
    const QString chosen = QFileDialog::getOpenFileName(&m_window, tr("Where is %1?").arg(name),
                                                        QFileInfo(QString::fromStdString(viewFile)).path());
    if (chosen.isEmpty())
        throw Failure(tr("%1: its trace, %2, is not there any more.")
                          .arg(shown(viewFile), shown(source.path))
                          .toStdString());
    return chosen.toStdString();
}

void Opener::load(const OpenRequest& request, const std::optional<SavedView>& view)
{
    endPreview();
    m_loading.setActivity(
        tr("Opening %1").arg(QFileInfo(QString::fromStdString(request.paths.front())).fileName()));
    m_loading.start([this, request, view, plugins = m_plugins, remembers = m_remembers,
                     usesCache = m_session.usesCache, previews = m_remembers && !view && !request.appends](
                        Progress& progress, const Background::Deliver& deliver) {
        std::vector<OpenTrace> traces;
        std::vector<std::pair<QString, IndexJob>> jobs;
        for (const std::string& path : request.paths) {
            DocumentRequest one{path, plugins, request.pasted, request.limits};
            const std::string fingerprint = request.pasted ? "" : fingerprintOf(path);
            const SavedView kept = view ? *view
                                   : remembers && !fingerprint.empty()
                                       ? readView(lastViewPath(fingerprint)).value_or(SavedView())
                                       : SavedView();
            one.symbols = kept.symbolsFor(path, request.symbols);
            one.cache = usesCache ? CacheUse::Usual : CacheUse::None;
            one.staysInMemory = !request.exceedsMemory;
            one.deferIndex = [&](IndexJob job) {
                jobs.emplace_back(QFileInfo(QString::fromStdString(path)).fileName(), std::move(job));
            };
            if (previews && traces.empty())
                one.showPreview = [&](const std::shared_ptr<Document>& start) {
                    deliver([this, start] { showPreview({.document = start, .isPreview = true}); });
                };
            try {
                traces.push_back({.document = openDocument(one, progress),
                                  .fingerprint = fingerprint,
                                  .symbols = one.symbols});
            } catch (const TraceTooLarge& failure) {
                return deliver(
                    [=, this, estimate = failure.estimate] { askForLimits(request, view, path, estimate); });
            }
            traces.back().groups = std::make_shared<const ThreadGroups>(*traces.back().document);
            // This parses the symbols here, rather than at the first row that the window shows.
            traces.back().document->trace().recording().symbol(0);
        }
        deliver([this, traces, request, view, jobs] {
            adopt(traces, request, view);
            writeIndexes(jobs);
        });
    });
}

void Opener::writeIndexes(std::vector<std::pair<QString, IndexJob>> jobs)
{
    if (jobs.empty())
        return;
    QStringList names;
    for (const auto& [name, job] : jobs)
        names << name;
    m_indexing.setActivity(tr("Writing the index of %1").arg(names.join(", ")));
    m_indexing.start([this, names, jobs = std::move(jobs)](Progress& progress,
                                                           const Background::Deliver& deliver) {
        for (const auto& each : jobs) {
            if (const auto written = attempt(each.first.toStdString(), [&] { each.second(progress); });
                !written)
                throw Failure(written.error());
        }
        deliver([this, names] {
            // The warnings of a trace matter more, and this would take their place.
            if (std::ranges::all_of(m_session.documents(),
                                    [](const Document* each) { return each->warnings().empty(); }))
                Q_EMIT m_session.succeeded(
                    tr("Wrote the index of %1, so it will open at once next time.").arg(names.join(", ")));
        });
    });
}

void Opener::askForLimits(OpenRequest request, const std::optional<SavedView>& view, const std::string& path,
                          const MemoryEstimate& estimate)
{
    endPreview();
    auto* dialog =
        new LoadLimitsDialog(QFileInfo(QString::fromStdString(path)).fileName(), estimate, &m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [=, this]() mutable {
        request.exceedsMemory = dialog->wantsAll();
        request.limits = {};
        if (request.exceedsMemory)
            return load(request, view);
        LoadLimits limits = dialog->limits().value_or(LoadLimits());
        request.limits = [limits](Timestamp) { return limits; };
        request.adjust = [limits, adjust = request.adjust](Workspace& workspace) {
            if (adjust)
                adjust(workspace);
            workspace.arrangement.zoom = workspace.boundedZoom(limits.range);
        };
        load(request, view);
    });
    dialog->open();
}

void Opener::showPreview(const OpenTrace& trace)
{
    remember();
    m_beforePreview = m_session.workspace();
    Workspace workspace;
    workspace.add(trace);
    m_previewArrangement = workspace.arrangement;
    m_session.reset(std::move(workspace));
}

void Opener::endPreview()
{
    if (m_beforePreview)
        m_session.reset(*std::exchange(m_beforePreview, std::nullopt));
}

void Opener::adopt(const std::vector<OpenTrace>& traces, const OpenRequest& request,
                   std::optional<SavedView> view)
{
    remember();
    Workspace workspace = request.appends ? m_session.workspace() : Workspace();
    QStringList warnings;
    for (const OpenTrace& trace : traces) {
        const TimeRange others = workspace.range();
        workspace.add(trace);
        if (workspace.traces().size() > 1 && !trace.document->trace().range().overlaps(others))
            warnings << tr("%1 does not overlap the others in time. Line it up under File.")
                            .arg(shown(trace.name()));
        const QString whose =
            workspace.traces().size() > 1 || traces.size() > 1 ? shown(trace.name()) + ": " : QString();
        for (const std::string& warning : trace.document->warnings()) {
            // The tabs that show frames say this themselves, beside the button that mends it.
            if (!warning.starts_with(kMissingSymbolsLead))
                warnings << whose + shown(warning);
        }
        if (m_remembers && !trace.fingerprint.empty() && request.viewPath.empty())
            recordRecent(trace.document->path());
    }
    if (std::exchange(m_beforePreview, std::nullopt) &&
        m_session.workspace().arrangement != m_previewArrangement)
        view = SavedView::of(m_session.workspace());
    if (!view && m_remembers && !request.adjust && workspace.traces().size() == 1 &&
        !traces.front().fingerprint.empty()) {
        if (const auto last = readView(lastViewPath(traces.front().fingerprint)))
            view = *last;
    }
    if (!view && m_remembers && workspace.traces().size() == 1) {
        const QString kept = Settings().value(callFiltersKey(traces.front())).toString();
        if (const auto filter = parseCallFilter(kept.toStdString()); filter && !filter->isEmpty()) {
            workspace.setCallView(0, {*filter});
            if (*filter != CallFilter{.onlyMine = true})
                warnings << tr("The call filters of the last recording still apply: %1").arg(kept);
        }
    }
    for (const std::string& problem : view ? view->applyTo(workspace) : std::vector<std::string>())
        warnings << shown(problem);
    if (const auto adjusted =
            attempt("The command line", [&] { request.adjust ? request.adjust(workspace) : void(); });
        !adjusted)
        warnings << shown(adjusted.error());
    if (!request.appends)
        viewPath = QString::fromStdString(request.viewPath);
    m_limits = request.limits;
    m_exceedsMemory = request.exceedsMemory;
    m_session.reset(std::move(workspace));
    watchFiles();
    Q_EMIT opened(warnings);
}

void Opener::watchFiles()
{
    if (!m_watcher.files().isEmpty())
        m_watcher.removePaths(m_watcher.files());
    for (const OpenTrace& trace : m_session.traces()) {
        if (const QString path = QString::fromStdString(trace.document->path());
            !trace.fingerprint.empty() && QFileInfo(path).isFile())
            m_watcher.addPath(path);
    }
}

void Opener::reload()
{
    reloadView(SavedView::of(m_session.workspaceToSave()));
}

void Opener::reloadView(SavedView view)
{
    OpenRequest request{
        .viewPath = viewPath.toStdString(), .limits = m_limits, .exceedsMemory = m_exceedsMemory};
    for (SavedView::Source& source : view.sources) {
        if (std::exchange(source.fingerprint, {}).empty())
            return Q_EMIT failed(tr("What came from a pipe or the clipboard cannot be read again."));
        request.paths.push_back(source.path);
    }
    if (!request.paths.empty())
        load(request, view);
}

void Opener::remember() const
{
    if (!m_remembers || m_session.traces().size() != 1 || m_session.traces().front().fingerprint.empty())
        return;
    const SavedView view = SavedView::of(m_session.workspaceToSave());
    const OpenTrace& trace = m_session.traces().front();
    writeView(view, lastViewPath(trace.fingerprint));
    if (const std::string& filters = view.sources.front().callFilters; filters.empty())
        Settings().remove(callFiltersKey(trace));
    else
        Settings().setValue(callFiltersKey(trace), QString::fromStdString(filters));
}

} // namespace tracefin
