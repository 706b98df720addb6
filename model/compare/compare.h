#pragma once

#include "model/document/document.h"
#include "model/filter/expression.h"

namespace tracefin {

/// The part of a trace that is compared.
struct ComparedRun {
    Document& document;
    Scope scope;

    Duration length() const { return document.trace().range().clippedTo(scope.range).length(); }
};

/// What a filter that was written for `later` means in an earlier run. Pids differ between runs, so a task
/// that it does not match is looked for by name.
Scope scopeInEarlierRun(const Expression& filter, const Document& later, const Document& earlier);

/// Totals grow with the length of a run, and rates, in time for each second of the run, do not.
enum class Sums : uint8_t { Totals, Rates };

/// One measure of one task, interrupt, device or function, in two runs.
struct Change {
    /// The table that it is from, and the column.
    std::string table;
    std::string name;
    std::string measure;
    /// Empty in a run that has nothing of the name.
    std::optional<Duration> before;
    std::optional<Duration> after;
    /// How many switches, interrupts, transfers or calls are behind each.
    int64_t countBefore = 0;
    int64_t countAfter = 0;
    /// Where its longest one is in the second run.
    std::optional<Place> place;

    Duration difference() const { return after.value_or(0ns) - before.value_or(0ns); }
};

/// Those that declare a comparison, in the order of their tabs.
std::vector<TableInfo> comparedTables(const std::vector<Plugin>& plugins);

/// Matches by name, since pids and numbers differ between runs; namesakes are added up. The largest change
/// comes first. A table that only one of the traces has is left out, and named in `warnings`.
std::vector<Change> compareRuns(const ComparedRun& before, const ComparedRun& after, Sums sums,
                                std::vector<std::string>& warnings, Progress& progress);

std::vector<Column> changeColumns();
TableRow rowOf(const Change& change);

/// The changes of one table with one row for each name, in the order of the names' largest changes.
std::pair<std::vector<Column>, std::vector<TableRow>> changesByName(const TableInfo& table,
                                                                    const std::vector<Change>& changes);

} // namespace tracefin
