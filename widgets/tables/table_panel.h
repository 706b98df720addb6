#pragma once

#include "model/query/table_query.h"
#include "widgets/session/session.h"

#include <QWidget>

class QLabel;
class QTableView;

namespace tracefin {

class DistributionChart;
class RowModel;

/// Any plugin's table, within the session's scope: sortable, with charts if it has samples.
/// It computes nothing while it is hidden.
class TablePanel : public QWidget {
    Q_OBJECT

public:
    TablePanel(Session& session, TableInfo table, QWidget* parent = nullptr);

    /// For a tab that adds a search of its own.
    void setRowTest(RowTest test);
    /// For a tab that draws charts of its own.
    void hideCharts() { m_hasCharts = false; }
    QTableView& view() const { return *m_view; }

protected:
    void showEvent(QShowEvent* event) override;

private:
    using RowVisitor = std::function<void(size_t trace, TableRow&&)>;

    void invalidate();
    void refresh();
    void refreshCharts();
    void activate(const QModelIndex& index);
    void showMenu(const QPoint& point);
    void exportRows();
    /// Work for another thread. It returns how many rows there are, past the limit too.
    std::function<int64_t(const RowVisitor&, Progress&)> query(size_t limit) const;

    Session& m_session;
    TableInfo m_table;
    RowTest m_test;
    bool m_isStale = true;
    bool m_hasCharts = true;
    int m_sortColumn = -1;
    RowModel* m_model;
    QTableView* m_view;
    QLabel* m_note;
    QWidget* m_chartBox;
    std::array<DistributionChart*, 2> m_charts{};
    size_t m_chartedTrace = 0;
    Background m_querying;
    Background m_charting;
    Background m_writing;
};

} // namespace tracefin
