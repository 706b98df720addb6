#pragma once

#include <QSplitter>

class QDockWidget;
class QMainWindow;

namespace tracefin {

class Inspector;
class PanelTabs;
class SearchBar;
class Session;
class Timeline;
class TrackList;

/// The timeline between its docks, above tabs that run the whole width. It shares the room out to suit the
/// trace, until the user drags the line between the two.
class Panes : public QSplitter {
    Q_OBJECT

public:
    explicit Panes(Session& session);

    Timeline& timeline() const { return *m_timeline; }
    PanelTabs& tabs() const { return *m_tabs; }
    SearchBar& search() const { return *m_search; }
    TrackList& tracks() const { return *m_tracks; }
    Inspector& inspector() const { return *m_inspector; }
    QList<QDockWidget*> docks() const;

    /// Gives the tabs, or the lanes, all the height; or takes that back.
    void toggleTabs() { maximise(m_tabPane); }
    void toggleLanes();
    /// For the settings. Empty while the docks are as the window would put them.
    QByteArray dockLayout();
    void restoreDockLayout(const QByteArray& layout);
    void resetLayout();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void buildDocks();
    void maximise(QWidget* pane);
    void fitDocks();
    void fitHeights();
    void foldFindings(bool isFolded);

    Session& m_session;
    QMainWindow* m_lanePane;
    Timeline* m_timeline;
    PanelTabs* m_tabs;
    SearchBar* m_search;
    QWidget* m_tabPane;
    TrackList* m_tracks;
    Inspector* m_inspector;
    QDockWidget* m_findingsDock = nullptr;
    QByteArray m_usualLayout;
    /// The widths of the left and the right docks, as fitDocks last left them.
    std::array<int, 2> m_fitted{};
    bool m_hasOwnLayout = false;
    /// It is hidden for being empty, not by the user.
    bool m_isFolded = false;
};

} // namespace tracefin
