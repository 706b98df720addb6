#pragma once

#include "app/window/opener.h"
#include "widgets/common/icons.h"

#include <QMainWindow>

class QStackedWidget;

namespace tracefin {

class FilterBar;
class LiveView;
class NoticeBar;
class Panes;
class StatusBar;

/// Puts the widgets around one session. The menus are in main_window_menus.cpp.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(std::vector<Plugin> plugins);
    ~MainWindow() override;

    Session& session() { return m_session; }
    Opener& opener() { return m_opener; }
    LiveView& liveView() { return *m_live; }
    /// Brings back the user's size and docks, and keeps them at the end.
    void restoreLayout();

    /// The font, the icon and the user's theme. Call it once, before the first window.
    static void prepareApplication();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void buildCentre();
    void buildToolBar();
    void followTraces();
    void openPaths(const QStringList& paths, bool appends = false);

    QMenu* addMenu(const char* name, const QString& title);
    QAction* add(QMenu* menu, const QString& text, const QString& keys, const std::function<void()>& action,
                 bool needsTrace = true);
    void buildFileMenu();
    void buildViewMenu();
    void buildGoMenu();
    /// The end of the Record menu, and the bar that has the same actions.
    void addLiveControls(QMenu* menu);
    void buildHelpMenu();
    void addLanesMenu(QMenu* parent);
    void addFilterMenu(QMenu* parent);
    void addSettingsMenus(QMenu* parent);

    void browse(bool appends);
    void paste();
    void saveView(bool asksForName);
    void saveLiveTrace();
    void applyView();
    void exportPicture();
    void exportReport();
    void copyReport();
    void startSearch();
    void escape();
    /// Returns whether the window may close now.
    bool askAboutExports();
    void typeOffset();
    void lineUpMarkers();
    void goToTime();
    void stepFinding(int direction);
    void addBookmark();
    void chooseFilter(const std::string& keyword);

    Session m_session;
    Opener m_opener;
    QStackedWidget* m_pages = nullptr;
    NoticeBar* m_notice = nullptr;
    Panes* m_panes = nullptr;
    std::unique_ptr<LiveView> m_live;
    FilterBar* m_filter = nullptr;
    StatusBar* m_status = nullptr;
    /// It shares its row with the tools, so it is not QMainWindow's own.
    QMenuBar* m_menus = nullptr;
    QWidget* m_tools = nullptr;
    std::vector<QAction*> m_traceActions;
    /// The actions that the tool bar has too, by their icons.
    std::map<Icon, QAction*> m_toolActions;
    bool m_keepsLayout = false;
};

} // namespace tracefin
