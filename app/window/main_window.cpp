#include "app/window/main_window.h"

#include "app/window/welcome_page.h"
#include "widgets/bars/bars.h"
#include "widgets/bars/filter_bar.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/docks/findings_list.h"
#include "widgets/docks/text_panes.h"
#include "widgets/docks/track_list.h"
#include "widgets/tables/panel_tabs.h"
#include "widgets/timeline/overview_strip.h"
#include "widgets/timeline/timeline.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDockWidget>
#include <QDropEvent>
#include <QFile>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSplitter>
#include <QStackedWidget>
#include <QToolBar>

// Must be outside any namespace.
static void loadResources()
{
    Q_INIT_RESOURCE(resources);
}

namespace tracefin {
namespace {

QWidget* column(std::initializer_list<QWidget*> widgets, QWidget* stretched)
{
    auto* box = new QWidget;
    auto* layout = new QVBoxLayout(box);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    for (QWidget* widget : widgets)
        layout->addWidget(widget, widget == stretched ? 1 : 0);
    return box;
}

} // namespace

void MainWindow::prepareApplication()
{
    loadResources();
    QApplication::setApplicationName("tracefin");
    QApplication::setWindowIcon(QIcon(":/tracefin.svg"));
    QGuiApplication::setDesktopFileName("tracefin");
    Theme::choose(static_cast<Theme::Choice>(Settings().value("theme").toUInt() % 3));
}

MainWindow::MainWindow(std::vector<Plugin> plugins) : m_opener(m_session, std::move(plugins), *this)
{
    setAcceptDrops(true);
    buildCentre();
    buildDocks();
    buildFileMenu();
    buildViewMenu();
    buildGoMenu();
    addMenu("record", tr("&Record"));
    buildHelpMenu();
    for (const PanelType& panel : knownPanels()) {
        if (panel.install)
            panel.install(*menuBar(), m_session);
    }

    connect(&m_session, &Session::tracesChanged, this, &MainWindow::followTraces);
    connect(&m_session, &Session::noticed, this, [this](const QString& message) { m_notice->post(message); });
    connect(&m_session, &Session::fileWanted, this, [this](const QString& path) { openPaths({path}); });
    connect(&m_opener, &Opener::failed, this, [this](const QString& message) { m_notice->post(message); });
    connect(&m_opener, &Opener::opened, this, [this](const QStringList& warnings) {
        constexpr int kMostShown = 3;
        m_notice->post(warnings.mid(0, kMostShown).join('\n') + (warnings.size() > kMostShown ? " …" : ""));
        m_timeline->setFocus();
    });
    connect(&m_opener, &Opener::changedOnDisk, this, [this](const QString& name) {
        m_notice->post(tr("%1 has changed on disk.").arg(name), tr("Reload"), [this] { m_opener.reload(); });
    });
    constexpr QSize kFrame(8, 40);
    resize(QSize(1600, 950).boundedTo(screen()->availableSize() - kFrame));
    m_defaultLayout = saveState();
    followTraces();
}

MainWindow::~MainWindow()
{
    // The widgets refer to the session, which would otherwise go first.
    m_session.disconnect();
    while (auto* child = findChild<QWidget*>({}, Qt::FindDirectChildrenOnly))
        delete child;
}

void MainWindow::buildCentre()
{
    m_notice = new NoticeBar;
    m_search = new SearchBar(m_session);
    m_timeline = new Timeline(m_session);
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(column({new OverviewStrip(m_session, *m_timeline), m_timeline}, m_timeline));
    auto* tabs = new PanelTabs(m_session);
    splitter->addWidget(column({m_search, tabs}, tabs));
    splitter->setSizes({6400, 3600});

    auto* welcome = new WelcomePage;
    connect(welcome, &WelcomePage::browseWanted, this, [this] { browse(false); });
    connect(welcome, &WelcomePage::fileWanted, &m_session, &Session::fileWanted);
    m_pages = new QStackedWidget;
    m_pages->addWidget(welcome);
    m_pages->addWidget(splitter);
    setCentralWidget(column({m_notice, m_pages}, m_pages));

    m_filter = new FilterBar(m_session);
    m_toolBar = addToolBar(tr("Filter"));
    m_toolBar->setObjectName("filter");
    m_toolBar->setMovable(false);
    m_toolBar->toggleViewAction()->setVisible(false);
    m_toolBar->addWidget(m_filter);
    setStatusBar(m_status = new StatusBar(m_session));
}

void MainWindow::buildDocks()
{
    const auto addDock = [&](const char* name, const QString& title, Qt::DockWidgetArea area,
                             QWidget* content) {
        auto* dock = m_docks.emplace_back(new QDockWidget(title, this));
        dock->setObjectName(name);
        dock->setWidget(content);
        addDockWidget(area, dock);
    };
    addDock("findings", tr("Findings"), Qt::LeftDockWidgetArea, new FindingsList(m_session));
    addDock("tracks", tr("Tracks"), Qt::LeftDockWidgetArea, m_tracks = new TrackList(m_session));
    addDock("why", tr("Why"), Qt::RightDockWidgetArea, new WhyPane(m_session));
    addDock("details", tr("Details"), Qt::RightDockWidgetArea, new DetailsPane(m_session));
}

void MainWindow::followTraces()
{
    const bool isEmpty = m_session.isEmpty();
    m_pages->setCurrentIndex(isEmpty ? 0 : 1);
    if (isEmpty && m_hiddenLayout.isEmpty()) {
        m_hiddenLayout = saveState();
        for (QDockWidget* dock : m_docks)
            dock->hide();
    } else if (!isEmpty && !m_hiddenLayout.isEmpty()) {
        restoreState(std::exchange(m_hiddenLayout, {}));
    }
    m_toolBar->setVisible(!isEmpty);
    for (QAction* action : m_traceActions)
        action->setEnabled(!isEmpty);
    QStringList names;
    for (const OpenTrace& trace : m_session.traces())
        names << shown(trace.name());
    setWindowTitle(isEmpty ? "Tracefin" : names.join(", ") + " – Tracefin");
}

void MainWindow::restoreLayout()
{
    m_keepsLayout = true;
    restoreGeometry(Settings().value("geometry").toByteArray());
    m_hiddenLayout = Settings().value("docks", m_hiddenLayout).toByteArray();
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    m_opener.remember();
    if (m_keepsLayout) {
        Settings().setValue("geometry", saveGeometry());
        Settings().setValue("docks", m_hiddenLayout.isEmpty() ? saveState() : m_hiddenLayout);
    }
    QMainWindow::closeEvent(event);
}

void MainWindow::openPaths(const QStringList& paths, bool appends)
{
    OpenRequest request{.appends = appends};
    for (const QString& path : paths)
        request.paths.push_back(QFile::encodeName(path).toStdString());
    if (!paths.isEmpty())
        m_opener.open(std::move(request));
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (event->mimeData()->hasUrls() && std::ranges::all_of(event->mimeData()->urls(), &QUrl::isLocalFile))
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    QStringList paths;
    std::ranges::transform(event->mimeData()->urls(), std::back_inserter(paths), &QUrl::toLocalFile);
    openPaths(paths);
}

} // namespace tracefin
