#pragma once

#include "widgets/tables/row_model.h"

#include <QHeaderView>
#include <QTableView>

namespace tracefin {

/// The look of every table: dense, striped, and chosen by the row.
inline void styleAsRows(QTableView& view)
{
    constexpr int kRowsMeasured = 50;
    view.setFrameShape(QFrame::NoFrame);
    view.setShowGrid(false);
    view.setWordWrap(false);
    view.setAlternatingRowColors(true);
    view.setTabKeyNavigation(false);
    view.setSelectionBehavior(QTableView::SelectRows);
    view.setHorizontalScrollMode(QTableView::ScrollPerPixel);
    view.horizontalHeader()->setHighlightSections(false);
    view.horizontalHeader()->setResizeContentsPrecision(kRowsMeasured);
    view.verticalHeader()->hide();
    view.verticalHeader()->setMinimumSectionSize(1);
    view.verticalHeader()->setDefaultSectionSize(view.fontMetrics().height() + 4);
}

/// Rows that were computed all at once. Choosing one that has a place goes there.
class ResultView : public QTableView {
public:
    ResultView(const QString& name, const std::function<void(size_t trace, const Place&)>& goTo)
    {
        setModel(m_rows);
        setAccessibleName(name);
        styleAsRows(*this);
        for (const auto signal : {&QTableView::clicked, &QTableView::activated}) {
            connect(this, signal, this, [this, goTo](const QModelIndex& index) {
                const RowModel::Entry entry = entries()[static_cast<size_t>(index.row())];
                if (entry.row.place)
                    goTo(entry.trace, *entry.row.place);
            });
        }
    }

    const std::vector<RowModel::Entry>& entries() const { return m_rows->entries(); }

    void present(std::vector<Column> columns, std::vector<RowModel::Entry> entries)
    {
        m_rows->reset(std::move(columns), std::move(entries));
        for (int column = 0; column < m_rows->columnCount(); ++column) {
            resizeColumnToContents(column);
            setColumnWidth(column, std::min(columnWidth(column) + kGutter, kWidestColumn));
        }
    }

private:
    static constexpr int kGutter = 8;
    static constexpr int kWidestColumn = 320;

    RowModel* m_rows = new RowModel(this);
};

} // namespace tracefin
