#include "model/compare/compare.h"

#include "model/query/table_query.h"

#include <fmt/core.h>

#include <cmath>

namespace tracefin {
namespace {

struct Tally {
    int64_t count = 0;
    /// By measure.
    std::vector<Duration> times;
    std::optional<Place> place;
};
using Tallies = std::map<std::string, Tally>;

Tallies talliesOf(const ComparedRun& run, const TableInfo& table, Sums sums, Progress& progress)
{
    Document& document = run.document;
    document.analyseFor(table.name, progress);
    const TableComparison& comparison = *table.comparison;
    const auto source = document.table(table.name);
    Tallies tallies;
    if (!source)
        return tallies;

    source->rows(run.scope, [&](TableRow&& row) {
        progress.check();
        const auto cell = [&](const std::string& name) {
            const auto column = static_cast<size_t>(std::ranges::find(table.columns, name, &Column::name) -
                                                    table.columns.begin());
            return column < row.cells.size() ? row.cells[column] : Value();
        };
        const auto number = [&](const std::string& name) {
            return static_cast<int64_t>(numberIn(cell(name)).value_or(0));
        };
        std::string name;
        for (const std::string& column : comparison.keys)
            name += (name.empty() ? "" : " ") + toText(cell(column));
        Tally& tally = tallies[name];
        tally.count += comparison.count.empty() ? 1 : number(comparison.count);
        tally.times.resize(comparison.measures.size());
        for (auto time = tally.times.begin(); const auto& measure : comparison.measures) {
            const Duration value(number(measure.column));
            if (!tally.place || (measure.isMaximum && value > *time))
                tally.place = row.place;
            *time = measure.isMaximum ? std::max(*time, value) : *time + value;
            ++time;
        }
    });
    for (auto& [name, tally] : tallies) {
        for (size_t index = 0; index < tally.times.size() && sums == Sums::Rates; ++index) {
            if (!comparison.measures[index].isMaximum)
                tally.times[index] = scaled(1s, share(tally.times[index], run.length()));
        }
    }
    return tallies;
}

void addChanges(const TableInfo& table, Tallies before, Tallies after, Sums sums,
                std::vector<Change>& changes)
{
    const TableComparison& comparison = *table.comparison;
    for (const auto& [name, tally] : before)
        after.try_emplace(name);
    for (const auto& [name, second] : after) {
        const Tally& first = before[name];
        for (size_t index = 0; index < comparison.measures.size(); ++index) {
            const auto timeOf = [index](const Tally& tally) {
                return tally.times.empty() ? std::nullopt : std::optional(tally.times[index]);
            };
            const auto& measure = comparison.measures[index];
            const char* unit = sums == Sums::Rates && !measure.isMaximum ? "_per_second" : "";
            changes.push_back({table.name, name, measure.name + unit, timeOf(first), timeOf(second),
                               first.count, second.count, second.place});
        }
    }
}

} // namespace

std::vector<TableInfo> comparedTables(const std::vector<Plugin>& plugins)
{
    std::vector<TableInfo> tables = tablesOf(plugins);
    std::erase_if(tables, [](const TableInfo& table) { return !table.comparison; });
    std::ranges::stable_sort(tables, {}, &TableInfo::tabOrder);
    return tables;
}

Scope scopeInEarlierRun(const Expression& filter, const Document& later, const Document& earlier)
{
    Scope scope = scopeOf(filter, earlier);
    const Scope meant = scopeOf(filter, later);
    std::set<std::string_view> names;
    for (const ThreadId thread : meant.threads.value_or(std::set<ThreadId>()))
        names.insert(later.threads()[thread].name());
    for (const ThreadId thread : scope.threads.value_or(std::set<ThreadId>()))
        names.erase(earlier.threads()[thread].name());
    for (const ThreadId thread : names.empty() ? std::vector<ThreadId>() : earlier.threads().ids()) {
        if (names.contains(earlier.threads()[thread].name()))
            scope.threads->insert(thread);
    }
    return scope;
}

std::vector<Change> compareRuns(const ComparedRun& before, const ComparedRun& after, Sums sums,
                                std::vector<std::string>& warnings, Progress& progress)
{
    std::vector<Change> changes;
    for (const TableInfo& table : comparedTables(after.document.plugins())) {
        Tallies first = talliesOf(before, table, sums, progress);
        Tallies second = talliesOf(after, table, sums, progress);
        // Within a filter, a run may well have no rows.
        const bool isFiltered =
            after.scope != Scope() && before.document.table(table.name) && after.document.table(table.name);
        if (first.empty() == second.empty() || isFiltered)
            addChanges(table, std::move(first), std::move(second), sums, changes);
        else
            warnings.push_back(fmt::format("Only {} has the table {}, so that is not compared.",
                                           (first.empty() ? after : before).document.path(), table.name));
    }
    std::ranges::stable_sort(changes, std::greater(),
                             [](const Change& change) { return std::chrono::abs(change.difference()); });

    constexpr double kAlike = 1.25;
    const Duration first = before.length();
    const Duration second = after.length();
    if (sums == Sums::Totals && share(std::max(first, second), std::min(first, second)) > kAlike)
        warnings.push_back(fmt::format("The runs last {} and {}, and totals grow with that.",
                                       formatDuration(first), formatDuration(second)));
    return changes;
}

std::vector<Column> changeColumns()
{
    return {{"table", "Table", Column::Text},
            {"name", "Name", Column::Text},
            {"measure", "Measure", Column::Text},
            {"before_ns", "Before", Column::Length},
            {"after_ns", "After", Column::Length},
            {"change_ns", "Change", Column::Length},
            {"change_percent", "Change, %", Column::Real},
            {"before_count", "Count before", Column::Count},
            {"after_count", "Count after", Column::Count}};
}

TableRow rowOf(const Change& change)
{
    const auto cell = [](std::optional<Duration> time) { return time ? Value(nanos(*time)) : Value(); };
    Value percent;
    if (change.before > 0ns)
        percent = std::round(1000 * share(change.difference(), *change.before)) / 10;
    return {{change.table, change.name, change.measure, cell(change.before), cell(change.after),
             nanos(change.difference()), std::move(percent), change.countBefore, change.countAfter},
            change.place};
}

std::pair<std::vector<Column>, std::vector<TableRow>> changesByName(const TableInfo& table,
                                                                    const std::vector<Change>& changes)
{
    const auto& measures = table.comparison->measures;
    const auto titleOf = [&](const std::string& name) {
        const auto column = std::ranges::find(table.columns, name, &Column::name);
        return column == table.columns.end() ? "Count" : column->title;
    };
    std::vector<Column> columns{{"name", titleOf(table.comparison->keys.back()), Column::Text}};
    for (const auto& measure : measures) {
        columns.insert(columns.end(),
                       {{"before_" + measure.name, titleOf(measure.column) + " before", Column::Length},
                        {"after_" + measure.name, "after", Column::Length},
                        {"change_" + measure.name, "change", Column::Length}});
    }
    columns.insert(columns.end(), {{"before_count", titleOf(table.comparison->count) + " before"},
                                   {"after_count", "after"}});

    std::vector<TableRow> rows;
    std::map<std::string_view, size_t> indices;
    for (const Change& change : changes) {
        const auto measure = std::ranges::find_if(
            measures, [&](const auto& each) { return change.measure.starts_with(each.name); });
        if (change.table != table.name || measure == measures.end())
            continue;
        const auto [index, isNew] = indices.try_emplace(change.name, rows.size());
        if (isNew) {
            rows.push_back({{change.name}, change.place});
            rows.back().cells.resize(columns.size() - 2);
            rows.back().cells.insert(rows.back().cells.end(), {change.countBefore, change.countAfter});
        }
        std::copy_n(rowOf(change).cells.begin() + 3, 3,
                    rows[index->second].cells.begin() + 1 + 3 * (measure - measures.begin()));
    }
    return {std::move(columns), std::move(rows)};
}

} // namespace tracefin
