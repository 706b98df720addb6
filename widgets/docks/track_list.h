#pragma once

#include "model/view/track_tree.h"
#include "widgets/common/searchable.h"
#include "widgets/session/session.h"

class QLineEdit;
class QTreeWidget;
class QTreeWidgetItem;

namespace tracefin {

/// Every lane that can be shown, with a search. Threads are under their process.
class TrackList : public QWidget, public Searchable {
    Q_OBJECT

public:
    explicit TrackList(Session& session, QWidget* parent = nullptr);

    QSize sizeHint() const override { return {160, 240}; }
    void startSearch() override;
    bool endSearch() override;

private:
    QMenu* makeMenu();
    void rebuild();
    void fill(std::vector<TrackNode> nodes);
    /// The same, but what is unfolded and the scrolling stay.
    void refill(std::vector<TrackNode> nodes);
    void addItems(QTreeWidgetItem* parent, const std::vector<TrackNode>& nodes);
    void syncChecks();
    /// Those of the selected items if `item` is one of them, or else its own.
    std::vector<LaneKey> lanesOf(QTreeWidgetItem* item) const;
    void showLanes(std::vector<LaneKey> lanes, bool hidesOthers = false);
    void showMatches();
    void toggle(QTreeWidgetItem* item);
    void showMenu(const QPoint& point);

    Session& m_session;
    QLineEdit* m_search;
    QTreeWidget* m_tree;
    bool m_sortsByTime = false;
    /// Enter came before the search had ended.
    bool m_showsMatches = false;
    std::vector<TrackNode> m_nodes;
    /// Items are made when their parent is first unfolded.
    std::map<QTreeWidgetItem*, const TrackNode*> m_items;
    Background m_listing;
};

} // namespace tracefin
