#include "app/window/main_window.h"

#include "app/window/live_view.h"
#include "app/window/panes.h"
#include "app/window/welcome_page.h"
#include "widgets/bars/bars.h"
#include "widgets/bars/filter_bar.h"
#include "widgets/common/files.h"
#include "widgets/common/focus_ring.h"
#include "widgets/common/theme.h"
#include "widgets/inspector/inspector.h"
#include "widgets/panel.h"
#include "widgets/timeline/timeline.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDropEvent>
#include <QFile>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>
#include <QToolButton>

// Must be outside any namespace.
static void loadResources()
{
    Q_INIT_RESOURCE(resources);
}

namespace tracefin {

void MainWindow::prepareApplication()
{
    loadResources();
    QApplication::setApplicationName("tracefin");
    QApplication::setWindowIcon(QIcon(":/tracefin.svg"));
    QGuiApplication::setDesktopFileName("tracefin");
    Theme::choose(static_cast<Theme::Choice>(Settings().value("theme").toUInt() % 3));
}

MainWindow::MainWindow(std::vector<Plugin> plugins) : m_opener(m_session, plugins, *this)
{
    setAcceptDrops(true);
    showFocusIn(*this);
    buildCentre();
    m_live = std::make_unique<LiveView>(m_session, std::move(plugins), *m_panes);
    buildFileMenu();
    buildViewMenu();
    buildGoMenu();
    QMenu* record = addMenu("record", tr("&Record"));
    buildHelpMenu();
    for (const PanelType& panel : knownPanels()) {
        if (panel.install)
            panel.install(*m_menus, m_session);
    }
    addLiveControls(record);
    connect(&m_session, &Session::tracesChanged, this, &MainWindow::followTraces);
    buildToolBar();
    connect(&m_session, &Session::noticed, this, [this](const QString& message) { m_notice->post(message); });
    connect(&m_session, &Session::succeeded, m_notice, &NoticeBar::postSuccess);
    connect(&m_panes->inspector(), &Inspector::copyWanted, this, &MainWindow::copyReport);
    connect(&m_panes->inspector(), &Inspector::exportWanted, this, &MainWindow::exportReport);
    connect(&m_session, &Session::fileWanted, this, [this](const QString& path) { openPaths({path}); });
    connect(&m_opener, &Opener::failed, this, [this](const QString& message) { m_notice->post(message); });
    connect(&m_opener, &Opener::opened, this, [this](const QStringList& warnings) {
        constexpr int kMostShown = 3;
        m_notice->post(warnings.mid(0, kMostShown).join('\n') + (warnings.size() > kMostShown ? " …" : ""));
        m_panes->timeline().setFocus();
    });
    connect(&m_opener, &Opener::changedOnDisk, this, [this](const QString& name) {
        m_notice->post(tr("%1 has changed on disk.").arg(name), tr("Reload"), [this] { m_opener.reload(); });
    });
    constexpr QSize kFrame(8, 40);
    resize(QSize(1600, 950).boundedTo(screen()->availableSize() - kFrame));
    followTraces();
}

MainWindow::~MainWindow()
{
    // The widgets refer to the session, which would otherwise go first.
    m_session.disconnect();
    m_live.reset();
    while (auto* child = findChild<QWidget*>({}, Qt::FindDirectChildrenOnly))
        delete child;
}

void MainWindow::buildCentre()
{
    auto* welcome = new WelcomePage;
    connect(welcome, &WelcomePage::browseWanted, this, [this] { browse(false); });
    connect(welcome, &WelcomePage::fileWanted, &m_session, &Session::fileWanted);
    m_pages = new QStackedWidget;
    m_pages->addWidget(welcome);
    m_pages->addWidget(m_panes = new Panes(m_session));

    m_menus = new QMenuBar;
    m_menus->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    m_tools = new QWidget;
    m_filter = new FilterBar(m_session);
    auto* top = new QHBoxLayout;
    top->setContentsMargins(0, 3, 0, 3);
    top->addWidget(m_menus, 0, Qt::AlignLeft | Qt::AlignVCenter);
    top->addWidget(m_tools, 1);
    auto* rule = new QFrame;
    rule->setFrameStyle(QFrame::HLine | QFrame::Plain);
    rule->setForegroundRole(QPalette::Mid);
    rule->setFixedHeight(1);
    setCentralWidget(new QWidget);
    auto* column = new QVBoxLayout(centralWidget());
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(top);
    column->addWidget(rule);
    column->addWidget(m_notice = new NoticeBar);
    column->addWidget(m_pages, 1);
    setStatusBar(m_status = new StatusBar(m_session));
}

void MainWindow::buildToolBar()
{
    auto* row = new QHBoxLayout(m_tools);
    row->setContentsMargins(8, 0, 0, 0);
    row->setSpacing(1);
    for (const auto& [icon, action] : m_toolActions) {
        const QString keys = action->shortcut().toString(QKeySequence::NativeText);
        action->setIcon(iconOf(icon));
        action->setIconVisibleInMenu(false);
        action->setToolTip(keys.isEmpty() ? action->iconText()
                                          : QString("%1 (%2)").arg(action->iconText(), keys));
        QToolButton* button = iconButton(icon, action->iconText());
        button->setDefaultAction(action);
        button->setPopupMode(QToolButton::InstantPopup);
        button->setFocusPolicy(Qt::TabFocus);
        row->addWidget(button);
    }
    row->addWidget(m_filter, 1);
    const auto follow = [this] {
        m_toolActions[Icon::Back]->setEnabled(m_session.canStep(-1));
        m_toolActions[Icon::Forward]->setEnabled(m_session.canStep(1));
        m_toolActions[Icon::Compact]->setChecked(m_session.workspace().arrangement.isCompact);
    };
    for (const auto signal : {&Session::tracesChanged, &Session::zoomChanged, &Session::lanesChanged,
                              &Session::scopeChanged, &Session::marksChanged})
        connect(&m_session, signal, this, follow);
}

void MainWindow::followTraces()
{
    const bool isEmpty = m_session.isEmpty();
    m_pages->setCurrentIndex(isEmpty ? 0 : 1);
    m_tools->setVisible(!isEmpty);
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
    m_panes->restoreDockLayout(Settings().value("docks").toByteArray());
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    if (!askAboutExports())
        return event->ignore();
    m_opener.remember();
    if (m_keepsLayout) {
        Settings().setValue("geometry", saveGeometry());
        Settings().setValue("docks", m_panes->dockLayout());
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
