// Cells and rows as text.

#include "model/base/text.h"
#include "model/query/table_query.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

size_t columnsTaken(std::string_view text)
{
    return static_cast<size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
}

} // namespace

std::string displayText(const Value& cell, Column::Kind kind)
{
    if (const auto* real = std::get_if<double>(&cell))
        return fmt::format("{:.10g}", *real);
    const auto* number = std::get_if<int64_t>(&cell);
    if (number && kind == Column::Time)
        return formatSeconds(Duration(*number));
    if (number && kind == Column::Length)
        return formatDuration(Duration(*number));
    return number && kind == Column::Count ? withCommas(*number) : printable(toText(cell));
}

std::string displayText(const Value& cell, const Column& column)
{
    // Data sheets give addresses in hex.
    if (const auto* number = std::get_if<int64_t>(&cell);
        number && column.kind == Column::Id && column.name == "address")
        return fmt::format("{:#04x}", static_cast<uint64_t>(*number));
    std::string text = displayText(cell, column.kind);
    if (column.role != Column::Role::Bytes || text.find_first_not_of("0123456789abcdef") != std::string::npos)
        return text;
    std::string spaced;
    for (size_t at = 0; at < text.size(); at += 2)
        (spaced += at > 0 ? " " : "") += text.substr(at, 2);
    return spaced;
}

TableWriter::TableWriter(std::vector<Column> columns, TextFormat format,
                         std::function<void(std::string_view)> write)
    : m_columns(std::move(columns)), m_format(format), m_write(std::move(write)), m_widths(m_columns.size())
{
    TableRow names;
    std::ranges::transform(m_columns, std::back_inserter(names.cells), &Column::name);
    if (format != TextFormat::JsonLines)
        add(names);
}

void TableWriter::add(const TableRow& row)
{
    if (m_format == TextFormat::Text)
        m_held.emplace_back();
    for (size_t index = 0; index < m_columns.size(); ++index) {
        const Value& cell = row.cells[index];
        if (m_format == TextFormat::Text) {
            // The names promise nanoseconds, so these stay plain numbers.
            m_held.back().push_back(displayText(cell, Column::Id));
        } else if (m_format == TextFormat::Csv) {
            appendCsv(m_text += index ? "," : "", cell);
        } else {
            appendJsonString(m_text += index ? ',' : '{', m_columns[index].name);
            appendJson(m_text += ':', cell);
        }
    }
    if (m_format != TextFormat::Text)
        m_text += m_format == TextFormat::Csv ? "\n" : "}\n";
    if (m_text.size() > 1 << 16 || m_held.size() > 1 << 12)
        flush();
}

void TableWriter::alignHeld()
{
    for (const auto& cells : m_held) {
        for (size_t index = 0; index < cells.size(); ++index)
            m_widths[index] = std::max(m_widths[index], columnsTaken(cells[index]));
    }
    for (const auto& cells : std::exchange(m_held, {})) {
        for (size_t index = 0; index < cells.size(); ++index) {
            const std::string padding(m_widths[index] - columnsTaken(cells[index]), ' ');
            m_text +=
                (m_columns[index].kind == Column::Text ? cells[index] + padding : padding + cells[index]) +
                "  ";
        }
        m_text.erase(m_text.find_last_not_of(' ') + 1);
        m_text += '\n';
    }
}

void TableWriter::flush()
{
    alignHeld();
    m_write(m_text);
    m_text.clear();
}

} // namespace tracefin
