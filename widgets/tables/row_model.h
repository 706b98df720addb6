#pragma once

#include "model/query/thread_map.h"
#include "model/results/table.h"

#include <QAbstractTableModel>

namespace tracefin {

/// Rows of a plugin's table, for a QTableView.
class RowModel : public QAbstractTableModel {
public:
    struct Entry {
        size_t trace = 0;
        TableRow row;
    };

    using QAbstractTableModel::QAbstractTableModel;

    void reset(std::vector<Column> columns, std::vector<Entry> entries);
    void carry(const ThreadMap& map);
    const std::vector<Entry>& entries() const { return m_entries; }
    const std::vector<Column>& columns() const { return m_columns; }
    /// Whether no row has anything to say in it.
    bool isBlank(int column) const;

    int rowCount(const QModelIndex& parent = {}) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_entries.size());
    }
    int columnCount(const QModelIndex& parent = {}) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
    }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::vector<Column> m_columns;
    std::vector<Entry> m_entries;
};

} // namespace tracefin
