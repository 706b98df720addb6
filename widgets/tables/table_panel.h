#pragma once

#include "model/query/table_query.h"
#include "widgets/common/lazy_panel.h"
#include "widgets/session/session.h"
#include "widgets/tables/result_view.h"

class QLabel;
class QMenu;

namespace tracefin {

class DistributionChart;
class InstanceView;

/// Any plugin's table, within the session's scope. If it has samples, it charts them, and lists those behind
/// a cell or a bar.
class TablePanel : public LazyPanel {
    Q_OBJECT

public:
    TablePanel(Session& session, TableInfo table, QWidget* parent = nullptr);

    /// A table of the same columns that tells the same from other events. The fullest is shown.
    void addAlternative(const std::string& name) { m_names.push_back(name); }
    /// For a tab that adds a search of its own.
    void setRowTest(RowTest test);
    /// For a tab that draws charts of its own.
    void hideCharts() { m_hasCharts = false; }
    /// Lists the samples behind a column of a row, or of all rows, that fall into a bin of a chart.
    void listBin(const RowModel::Entry* entry, const std::string& column, const DistributionChart& chart,
                 size_t bin);
    ResultView& view() const { return *m_view; }

Q_SIGNALS:
    /// For a tab that has more to offer for a row.
    void menuOpening(QMenu* menu, const tracefin::RowModel::Entry& entry);

private:
    using Sources = std::vector<std::optional<TableSource>>;

    void invalidate();
    void refresh() override;
    std::vector<TableQuery> queries(size_t limit) const;
    const RowModel::Entry* selectedEntry() const;
    std::string currentColumn() const;
    /// That of the row, or else the first that has the table.
    std::optional<size_t> traceOf(const RowModel::Entry* entry) const;
    QString subjectOf(const RowModel::Entry* entry) const;
    void refreshCharts();
    void activate(const QModelIndex& index, bool byKey);
    void showMenu(const QPoint& point);
    void exportRows();

    Session& m_session;
    TableInfo m_table;
    std::vector<std::string> m_names;
    /// By trace; empty until the rows have come.
    Sources m_sources;
    RowTest m_test;
    bool m_hasCharts = true;
    int m_sortColumn = -1;
    ResultView* m_view;
    InstanceView* m_instances;
    QLabel* m_note;
    QWidget* m_chartBox;
    std::array<DistributionChart*, 2> m_charts{};
    Background m_querying;
    Background m_charting;
};

} // namespace tracefin
