#pragma once

#include "model/document/document.h"
#include "model/filter/expression.h"
#include "model/query/row_text.h"

namespace tracefin {

/// The times, CPUs and tasks that a filter limits things to. Its other conditions are left out.
Scope scopeOf(const Expression& expression, const Document& document);

using RowTest = std::function<bool(const TableRow&)>;
/// Applies the filter's comparisons to a table's columns.
FilterResult<RowTest> bindToColumns(const Expression& expression, const std::vector<Column>& columns,
                                    const Document& document);

struct TableQuery {
    Scope scope;
    RowTest test;
    std::optional<size_t> sortColumn;
    bool descending = true;
    size_t limit = SIZE_MAX;
};

/// Needs memory for twice the limit at most, and none without a sort. Returns how many rows passed the test.
int64_t queryTable(const TableSource& source, const TableQuery& query, const TableSource::RowSink& sink,
                   const Progress& progress);

/// For people: "20.022 ms", "4.345763755".
std::string displayText(const Value& cell, Column::Kind kind);
/// The same, with a space between bytes.
std::string displayText(const Value& cell, const Column& column);

/// Writes rows as aligned text, CSV or JSON lines, in pieces.
class TableWriter {
public:
    TableWriter(std::vector<Column> columns, TextFormat format, std::function<void(std::string_view)> write);

    void add(const TableRow& row);
    /// Call it after the last row.
    void flush();

private:
    void alignHeld();

    std::vector<Column> m_columns;
    TextFormat m_format;
    std::function<void(std::string_view)> m_write;
    std::string m_text;
    /// Text is aligned a batch at a time, so that long tables stream.
    std::vector<std::vector<std::string>> m_held;
    std::vector<size_t> m_widths;
};

} // namespace tracefin
