#include "widgets/tables/row_model.h"

#include "model/query/table_query.h"
#include "widgets/common/theme.h"

#include <QCoreApplication>

namespace tracefin {
namespace {

QVariant alignmentOf(const Column& column)
{
    return static_cast<int>(Qt::AlignVCenter |
                            (column.kind == Column::Text ? Qt::AlignLeft : Qt::AlignRight));
}

} // namespace

void RowModel::reset(std::vector<Column> columns, std::vector<Entry> entries)
{
    beginResetModel();
    m_columns = std::move(columns);
    m_entries = std::move(entries);
    endResetModel();
}

void RowModel::carry(const ThreadMap& map)
{
    for (Entry& entry : m_entries)
        tracefin::carry(entry.row.place, map);
}

bool RowModel::isBlank(int column) const
{
    return !m_entries.empty() && std::ranges::all_of(m_entries, [&](const Entry& entry) {
        const Value& cell = entry.row.cells[static_cast<size_t>(column)];
        return std::holds_alternative<std::monostate>(cell) || cell == Value(std::string()) ||
               (cell == Value(int64_t{0}) && m_columns[static_cast<size_t>(column)].kind != Column::Id &&
                m_columns[static_cast<size_t>(column)].kind != Column::Real);
    });
}

QVariant RowModel::data(const QModelIndex& index, int role) const
{
    // Ctrl+C asks for the current cell, even if there is none.
    if (!index.isValid())
        return {};
    const Column& column = m_columns[static_cast<size_t>(index.column())];
    const TableRow& row = m_entries[static_cast<size_t>(index.row())].row;
    const Value& cell = row.cells[static_cast<size_t>(index.column())];
    // Equally many decimals line the shares up.
    if (const auto* share = std::get_if<double>(&cell);
        share && role == Qt::DisplayRole && column.name.ends_with("_percent"))
        return QString::number(*share, 'f', 2);
    if (role == Qt::DisplayRole)
        return QString::fromStdString(displayText(cell, column));
    if (role == Qt::FontRole && column.role == Column::Role::Bytes)
        return fixedFont();
    if (role == Qt::ToolTipRole && column.kind == Column::Text && toText(cell).size() > 30)
        return "<p>" + escaped(toText(cell)) + "</p>";
    if (role == Qt::TextAlignmentRole)
        return alignmentOf(column);
    // A click on a maximum leads to it.
    return role == Qt::ForegroundRole && column.kind == Column::Length && column.name.starts_with("max_") &&
                   row.place
               ? QVariant(Theme::current().accent)
               : QVariant();
}

QVariant RowModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || section >= columnCount())
        return {};
    const Column& column = m_columns[static_cast<size_t>(section)];
    return role == Qt::DisplayRole ? QVariant(QCoreApplication::translate("Tables", column.title.c_str()))
           : role == Qt::TextAlignmentRole ? alignmentOf(column)
                                           : QVariant();
}

} // namespace tracefin
