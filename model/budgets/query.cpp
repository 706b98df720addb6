// Measures by SQL.

#include "model/sql/query.h"
#include "model/budgets/measurement.h"

#include <fmt/format.h>

#include <cmath>

namespace tracefin::budgets {
namespace {

struct Selected {
    std::vector<Column> columns;
    /// The first two at most.
    std::vector<TableRow> rows;
};

Selected selectFrom(sql::Database& database, const std::string& query)
{
    Selected selected;
    const auto outcome =
        database.run(query, {[&](const std::vector<Column>& columns) { selected.columns = columns; },
                             [&](TableRow&& row) {
                                 selected.rows.push_back(std::move(row));
                                 return selected.rows.size() < 2;
                             }});
    if (!outcome)
        throw Failure("in the query: " + outcome.error().message);
    return selected;
}

/// The columns after the number may say where it comes from.
std::optional<Instance> instanceIn(const Selected& selected, const Document& document)
{
    std::map<std::string, int64_t> cells;
    for (size_t index = 1; index < selected.columns.size(); ++index) {
        const std::string& name = selected.columns[index].name;
        if (name != "ts_ns" && name != "duration_ns" && name != "pid")
            throw Failure(
                "the query gives several columns. Only ts_ns, duration_ns and pid may follow its number.");
        if (const auto* number = std::get_if<int64_t>(&selected.rows.front().cells[index]))
            cells[name] = *number;
    }
    if (!cells.contains("ts_ns"))
        return std::nullopt;
    const Timestamp start = std::clamp(timestamp(cells["ts_ns"]), kMinTime, kMaxTime);
    const Duration length = std::clamp(Duration(cells["duration_ns"]), 0ns, kMaxTime - start);
    const auto thread =
        cells.contains("pid") ? document.threads().find(static_cast<Pid>(cells["pid"]), start) : std::nullopt;
    return Instance{length, {{start, start + length}, thread}};
}

} // namespace

Measurement measureQuery(const Budget& budget, Document& document)
{
    Progress progress;
    sql::Database database({document, progress});
    const Selected selected = selectFrom(database, budget.subject);
    if (selected.rows.size() != 1)
        throw Failure(fmt::format("the query gives {}, not one number.",
                                  selected.rows.empty() ? "no row" : "several rows"));
    const Value& cell = selected.rows.front().cells.front();
    Measurement found{.worst = instanceIn(selected, document), .number = numberIn(cell)};
    if (!found.number || !std::isfinite(*found.number))
        throw Failure(
            fmt::format("the query gives {}, not a number.",
                        std::holds_alternative<std::monostate>(cell) ? "null" : '"' + toText(cell) + '"'));

    // A count of what was never recorded is 0 too.
    const std::set<std::string> ofFindings{kSpikesTable, "incidents"};
    const std::set<std::string> ofWaits{"delays",      "latency", "periodic",
                                        "task_cycles", "tasks",   "thread_states"};
    for (const std::string& table : database.tablesRead()) {
        const bool isOfFindings = ofFindings.contains(table);
        if (ofWaits.contains(table) || (isOfFindings && !document.trace().has("timerlat")))
            found.blindSpot = schedulerBlindSpot(document.trace());
        if (!isOfFindings &&
            selectFrom(database, "select 1 from " + sql::quotedName(table) + " limit 1").rows.empty())
            found.doubts[Doubt::Empty] =
                fmt::format("the table {} is empty, so its events may not have been recorded.", table);
    }
    return found;
}

} // namespace tracefin::budgets
