#pragma once

#include "widgets/session/session.h"

#include <QWidget>

class QLineEdit;
class QTreeWidget;
class QTreeWidgetItem;

namespace tracefin {

/// Every lane that can be shown, with a search. Threads are under their process.
class TrackList : public QWidget {
    Q_OBJECT

public:
    explicit TrackList(Session& session, QWidget* parent = nullptr);

    QSize sizeHint() const override { return {215, 300}; }
    /// Makes it ready for typing a name.
    void startSearch();

private:
    void rebuild();
    void addLanes(size_t trace, const QString& prefix);
    void addThreads(size_t trace, const QString& prefix);
    QTreeWidgetItem* addItem(QTreeWidgetItem* parent, const QString& text, const LaneKey& key);
    void syncChecks();
    void toggle(QTreeWidgetItem* item);

    Session& m_session;
    QLineEdit* m_search;
    QTreeWidget* m_tree;
    std::vector<std::pair<QTreeWidgetItem*, LaneKey>> m_items;
};

} // namespace tracefin
