#pragma once

// Groups any table or type of event by any of its columns. A pivot is only a query, so it can be shown, and
// given to `tracefin sql`.

#include "model/document/document.h"

namespace tracefin::sql {

/// A table that has rows.
struct PivotTable {
    std::string name;
    std::vector<std::string> columns;
    /// Those that may be added up.
    std::vector<std::string> measures;
    /// What to start with.
    std::string usualGroup;
    std::string usualMeasure;
};
/// The tables of results, then the types of event.
std::vector<PivotTable> pivotTablesOf(const Document& document);

struct Pivot {
    static constexpr size_t kMostRows = 10'000;

    std::string table;
    /// With none, the result is the table's own rows, the largest measure first.
    std::vector<std::string> groups;
    /// Empty if rows are only counted.
    std::string measure;
    /// The groups that have been drilled into: a column and its value.
    std::vector<std::pair<std::string, Value>> conditions;

    /// The groups, then the count, and the measure's sum, median, 99th percentile and maximum.
    std::string query() const;
    /// The rows behind one row of the result.
    Pivot drilledInto(const TableRow& row) const;
};

} // namespace tracefin::sql
