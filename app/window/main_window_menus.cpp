#include "app/window/main_window.h"

#include "app/window/panes.h"
#include "widgets/bars/bars.h"
#include "widgets/bars/filter_bar.h"
#include "widgets/common/commands.h"
#include "widgets/common/files.h"
#include "widgets/common/theme.h"
#include "widgets/docks/track_list.h"
#include "widgets/session/menus.h"
#include "widgets/tables/panel_tabs.h"
#include "widgets/timeline/handover.h"
#include "widgets/timeline/timeline.h"

#include <QApplication>
#include <QClipboard>
#include <QDockWidget>
#include <QFileDialog>
#include <QMenuBar>

namespace tracefin {
namespace {

constexpr double kZoomStep = 0.7;
constexpr double kPanStep = 0.15;

/// A submenu that is filled each time it opens.
void addDynamicMenu(QMenu* parent, const QString& title, const std::function<void(QMenu&)>& fill)
{
    QMenu* menu = parent->addMenu(title);
    QObject::connect(menu, &QMenu::aboutToShow, [menu, fill] {
        menu->clear();
        fill(*menu);
        if (menu->isEmpty())
            menu->addAction(MainWindow::tr("None"))->setEnabled(false);
    });
}

void addCheck(QMenu& menu, const QString& text, bool isOn, const std::function<void()>& action)
{
    QAction* added = menu.addAction(text, action);
    added->setCheckable(true);
    added->setChecked(isOn);
}

} // namespace

QMenu* MainWindow::addMenu(const char* name, const QString& title)
{
    QMenu* menu = m_menus->addMenu(title);
    menu->setObjectName(name);
    return menu;
}

QAction* MainWindow::add(QMenu* menu, const QString& text, const QString& keys,
                         const std::function<void()>& action, bool needsTrace)
{
    QAction* added = menu->addAction(text, this, action);
    QList<QKeySequence> sequences;
    for (const QString& key : keys.split(' ', Qt::SkipEmptyParts))
        sequences << QKeySequence(key);
    added->setShortcuts(sequences);
    if (needsTrace)
        m_traceActions.push_back(added);
    return added;
}

void MainWindow::buildFileMenu()
{
    QMenu* menu = addMenu("file", tr("&File"));
    add(menu, tr("&Open…"), "Ctrl+O", [this] { browse(false); }, false);
    add(
        menu, tr("Open a uftrace &Folder…"), "Ctrl+Shift+O",
        [this] { openPaths(QStringList{QFileDialog::getExistingDirectory(this)}.filter("/")); }, false);
    addDynamicMenu(menu, tr("Open &Recent"), [this](QMenu& recent) {
        for (const QString& path : Opener::recentFiles())
            recent.addAction(menuText(path.toStdString()), [this, path] { openPaths({path}); });
    });
    add(menu, tr("Open the Example"), {}, [this] { m_opener.open({{Opener::examplePath()}}); }, false);
    add(menu, tr("&Paste a Log"), "Ctrl+V", [this] { paste(); }, false);
    add(menu, tr("Re&load"), "F5", [this] { m_opener.reload(); });
    menu->addSeparator();
    add(menu, tr("&Add Trace…"), "Ctrl+A", [this] { browse(true); });
    QMenu* lineUp = menu->addMenu(tr("Line &Up Traces"));
    add(lineUp, tr("By Their &Clocks"), {}, [this] {
        m_session.edit([](Workspace& workspace) {
            for (size_t trace = 0; trace < workspace.traces().size(); ++trace)
                workspace.setOffset(trace, {});
        });
    });
    add(lineUp, tr("By Their &Starts"), {}, [this] {
        m_session.edit([](Workspace& workspace) {
            const auto startOf = [&](size_t trace) {
                return workspace.traces()[trace].document->trace().range().start;
            };
            for (size_t trace = 0; trace < workspace.traces().size(); ++trace)
                workspace.setOffset(trace, startOf(0) - startOf(trace));
        });
    });
    add(lineUp, tr("By an &Offset…"), {}, [this] { typeOffset(); });
    add(lineUp, tr("The Event at &B Is the Event at A"), {}, [this] { lineUpMarkers(); });
    menu->addSeparator();
    add(menu, tr("&Save View"), "Ctrl+S", [this] { saveView(false); });
    add(menu, tr("Save &View As…"), "Ctrl+Shift+S", [this] { saveView(true); });
    add(menu, tr("Apply a View or KernelShark Filters…"), {}, [this] { applyView(); });
    QMenu* exports = menu->addMenu(tr("&Export"));
    exports->setObjectName("export");
    m_toolActions[Icon::Export] = exports->menuAction();
    add(exports, tr("Export a &Report…"), "Ctrl+Shift+R", [this] { exportReport(); });
    add(exports, tr("Copy the Report as &Markdown"), "Ctrl+M", [this] { copyReport(); });
    add(exports, tr("Export a &Picture…"), "Ctrl+E", [this] { exportPicture(); });
    add(exports, tr("&Copy the Picture"), "Ctrl+Shift+E", [this] {
        const TimelinePicture picture =
            pictureOf(m_session, {std::max(m_panes->timeline().width(), 1200), 0});
        QApplication::clipboard()->setImage(imageOf(picture.size(), picture));
        m_notice->postSuccess(tr("The picture is on the clipboard."));
    });
    exports->addSeparator();
    menu->addSeparator();
    add(menu, tr("About This &Trace"), "Ctrl+I", [this] { m_status->showAbout(); });
    add(menu, tr("&Close"), "Ctrl+W", [this] {
        m_opener.remember();
        m_notice->hide();
        m_session.reset({});
    });
    add(menu, tr("&Quit"), "Ctrl+Q", [this] { close(); }, false);
}

void MainWindow::buildViewMenu()
{
    QMenu* menu = addMenu("view", tr("&View"));
    add(menu, tr("Zoom &In"), "W + =", [this] { m_panes->timeline().zoomBy(kZoomStep); });
    add(menu, tr("Zoom &Out"), "S -", [this] { m_panes->timeline().zoomBy(1 / kZoomStep); });
    add(menu, tr("Pan Left"), "A", [this] { m_panes->timeline().panBy(-kPanStep); });
    add(menu, tr("Pan Right"), "D", [this] { m_panes->timeline().panBy(kPanStep); });
    add(menu, tr("&Zoom to the Selection"), "Z", [this] {
        if (const auto times = m_session.selectedTimes())
            m_session.setZoom(*times);
    });
    m_toolActions[Icon::Fit] =
        add(menu, tr("Show &All"), "0", [this] { m_session.setZoom(m_session.workspace().paddedRange()); });
    menu->addSeparator();
    add(menu, tr("Select the &Range from A to B"), "R", [this] {
        m_session.edit([](Workspace& workspace) {
            if (const auto& [a, b] = workspace.markers; a && b)
                workspace.selectedRange = {std::min(*a, *b), std::max(*a, *b) + 1ns};
        });
    });
    add(menu, tr("&Clear the Selection"), "Esc Ctrl+D", [this] { escape(); });
    addFilterMenu(menu);
    addLanesMenu(menu);
    // On a small screen the last tabs are out of sight.
    addDynamicMenu(menu, tr("Ta&bs"), [this, &tabs = m_panes->tabs()](QMenu& list) {
        for (int index = 0; index < tabs.count() && !m_session.isEmpty(); ++index)
            addCheck(list, tabs.tabText(index), index == tabs.currentIndex(),
                     [this, title = tabs.tabText(index).replace("&&", "&")] {
                         Q_EMIT m_session.tabWanted(title);
                     });
    });
    add(menu, tr("Ma&ximise the Tab"), "X", [this] { m_panes->toggleTabs(); });
    add(menu, tr("&Maximise the Lanes"), "Shift+X", [this] { m_panes->toggleLanes(); });
    menu->addSeparator();
    addSettingsMenus(menu);
    add(
        menu, tr("F&ull Screen"), "F11 Ctrl+Shift+F",
        [this] { setWindowState(windowState() ^ Qt::WindowFullScreen); }, false);
}

void MainWindow::addLanesMenu(QMenu* parent)
{
    QMenu* menu = parent->addMenu(tr("&Lanes"));
    add(menu, tr("&Add a Lane…"), "Ctrl+T", [this] {
        m_panes->tracks().parentWidget()->show();
        m_panes->tracks().startSearch();
    });
    add(menu, tr("&Only the Selected or Filtered Lanes"), "O",
        [this] { m_session.edit(&Workspace::showOnlySelected); });
    m_toolActions[Icon::Compact] = add(menu, tr("&Compact Lanes"), "C", [this] {
        m_session.edit([](Workspace& workspace) { workspace.arrangement.isCompact ^= true; });
    });
    m_toolActions[Icon::Compact]->setCheckable(true);
    addBulkLaneActions(*menu, m_session);
}

void MainWindow::addFilterMenu(QMenu* parent)
{
    QMenu* menu = parent->addMenu(tr("&Filter"));
    add(menu, tr("T&ype a Filter"), "Ctrl+L", [this] { m_filter->startTyping(); });
    add(menu, tr("Choose &Tasks…"), {}, [this] { chooseFilter("task"); });
    add(menu, tr("Choose &CPUs…"), {}, [this] { chooseFilter("cpu"); });
    add(menu, tr("Choose &Events…"), {}, [this] { chooseFilter("event"); });
    add(menu, tr("C&lear the Filter"), "Ctrl+Shift+L", [this] { m_session.clearFilter(); });
    menu->addMenu(m_filter->namedFilters());
}

void MainWindow::addSettingsMenus(QMenu* parent)
{
    addDynamicMenu(parent, tr("&Times"), [this](QMenu& menu) {
        const std::array names{tr("&Absolute"), tr("From the &Start"), tr("From &Marker A"),
                               tr("From the &Previous Row")};
        for (size_t mode = 0; mode < names.size(); ++mode)
            addCheck(menu, names[mode], slot(m_session.workspace().timeMode) == mode, [this, mode] {
                m_session.edit(
                    [&](Workspace& workspace) { workspace.timeMode = static_cast<TimeMode>(mode); });
            });
    });
    addDynamicMenu(parent, tr("T&heme"), [](QMenu& menu) {
        const std::array names{tr("As the &Desktop"), tr("&Light"), tr("Dar&k")};
        for (unsigned choice = 0; choice < names.size(); ++choice) {
            addCheck(menu, names[choice], Settings().value("theme").toUInt() == choice, [choice] {
                Settings().setValue("theme", choice);
                Theme::choose(static_cast<Theme::Choice>(choice));
            });
        }
    });
    addDynamicMenu(parent, tr("&Plugins"), [this](QMenu& menu) {
        for (const Plugin& plugin :
             m_session.isEmpty() ? std::vector<Plugin>() : m_session.documents().front()->plugins()) {
            const bool isOn = m_session.documents().front()->isEnabled(plugin.name);
            addCheck(
                menu,
                menuText(plugin.description.empty() ? plugin.name : plugin.name + ": " + plugin.description),
                isOn, [this, name = plugin.name, isOn] {
                    for (const OpenTrace& trace : m_session.traces())
                        trace.document->setEnabled(name, !isOn);
                    m_session.reanalyse();
                });
        }
    });
    QMenu* panels = parent->addMenu(tr("Pa&nels"));
    for (QDockWidget* dock : m_panes->docks()) {
        panels->addAction(dock->toggleViewAction());
        m_traceActions.push_back(dock->toggleViewAction());
    }
    add(panels, tr("&Reset the Layout"), {}, [this] { m_panes->resetLayout(); });
}

void MainWindow::buildGoMenu()
{
    QMenu* menu = addMenu("go", tr("&Go"));
    m_toolActions[Icon::Back] = add(menu, tr("&Back"), "Alt+Left Ctrl+Z", [this] { m_session.step(-1); });
    m_toolActions[Icon::Forward] =
        add(menu, tr("F&orward"), "Alt+Right Ctrl+Shift+Z", [this] { m_session.step(1); });
    menu->addSeparator();
    add(menu, tr("&Next Finding"), "N", [this] { stepFinding(1); });
    add(menu, tr("&Previous Finding"), "Shift+N", [this] { stepFinding(-1); });
    add(menu, tr("Next in the &List"), "]", [this] { m_session.stepInstance(1); });
    add(menu, tr("Previous in the L&ist"), "[", [this] { m_session.stepInstance(-1); });
    const auto addJump = [&](const QString& text, const QString& key,
                             std::optional<Place> Details::* target) {
        add(menu, text, key, [this, target] {
            if (const auto place = m_session.focus().details.*target)
                m_session.stepTo(m_session.focus().trace, *place);
        });
    };
    addJump(tr("To the &Waker or Cause"), "K", &Details::cause);
    add(menu, tr("To the Task That It Woke"), "Shift+K", [this] {
        if (const auto& woken = m_session.selected().woken; !woken.empty())
            m_session.stepTo(m_session.focus().trace, Place(woken.front().to));
    });
    addJump(tr("To the Previous Run"), ",", &Details::previous);
    addJump(tr("To the Next Run"), ".", &Details::next);
    add(menu, tr("To a &Time…"), "Ctrl+G", [this] { goToTime(); });
    menu->addSeparator();
    m_toolActions[Icon::Search] = add(menu, tr("&Find…"), "Ctrl+F", [this] { startSearch(); });
    add(menu, tr("Next Hit"), "F3", [this] { m_session.goToHit(1); });
    add(menu, tr("Previous Hit"), "Shift+F3", [this] { m_session.goToHit(-1); });
    menu->addSeparator();
    m_toolActions[Icon::Note] = add(menu, tr("Add or &Edit a Note…"), "M", [this] { addBookmark(); });
    addDynamicMenu(menu, tr("Note&s"), [this](QMenu& list) {
        for (const Bookmark& bookmark : m_session.workspace().bookmarks)
            list.addAction(menuText(formatSeconds(bookmark.time, 6) + "  " + bookmark.note),
                           [this, time = bookmark.time] { m_session.centreOn(time); });
    });
}

void MainWindow::buildHelpMenu()
{
    QMenu* menu = addMenu("help", tr("&Help"));
    add(menu, tr("&Commands…"), "Ctrl+Shift+P Ctrl+K", [this] { showCommandPalette(*m_menus); }, false);
    add(menu, tr("&Keys and Mouse"), "F1", [this] { showKeySheet(*m_menus); }, false);
    add(
        menu, tr("&About Tracefin"), {},
        [this] {
            showPage(this, tr("About Tracefin"),
                     "<h2>Tracefin " + QCoreApplication::applicationVersion() + "</h2>" +
                         tr("Opens Linux traces, and names the cause of their latency spikes."),
                     {420, 160});
        },
        false);
}

} // namespace tracefin
