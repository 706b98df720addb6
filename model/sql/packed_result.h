#pragma once

// A result by columns, in a form that NumPy takes without parsing a row. docs/python.md describes it.

#include "model/results/table.h"

#include <tsl/robin_map.h>

namespace tracefin::sql {

class PackedResult {
public:
    /// What a cell's eight bytes hold.
    enum Tag : uint8_t { Null, Integer, Real, TextNumber };

    explicit PackedResult(std::vector<Column> columns = {});

    void add(TableRow&& row);

    const std::vector<Column>& columns() const { return m_columns; }
    size_t rowCount() const { return m_cells.empty() ? 0 : m_cells.front().tags.size(); }
    /// For each column its values and then its tags; and last, each different text once, as a JSON array.
    std::vector<std::string_view> parts() const;

private:
    struct Cells {
        std::vector<int64_t> values;
        std::string tags;
    };

    std::vector<Column> m_columns;
    std::vector<Cells> m_cells;
    tsl::robin_map<std::string, int64_t> m_textNumbers;
    std::string m_texts = "[]";
};

} // namespace tracefin::sql
