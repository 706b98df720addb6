// Measures the calls of functions, and the rows of any table of spans.

#include "model/base/text.h"
#include "model/budgets/measurement.h"
#include "model/calls/nesting_cursor.h"
#include "model/query/table_query.h"
#include "model/query/time_ranges.h"

#include <fmt/format.h>

namespace tracefin::budgets {
namespace {

std::string guessAt(const std::string& word, const std::vector<std::string>& names)
{
    const auto nearest = nearestWord(word, names);
    return nearest ? " Did you mean " + *nearest + "?" : "";
}

std::optional<TableInfo> infoOf(const Document& document, const std::string& name)
{
    const auto tables = tablesOf(document.plugins());
    const auto found = std::ranges::find(tables, name, &TableInfo::name);
    return found == tables.end() ? std::nullopt : std::optional(*found);
}

std::optional<size_t> columnWhere(const TableInfo& table, const std::function<bool(const Column&)>& test)
{
    const auto found = std::ranges::find_if(table.columns, test);
    return found == table.columns.end() ? std::nullopt
                                        : std::optional(static_cast<size_t>(found - table.columns.begin()));
}

size_t lengthColumn(const Budget& budget, const TableInfo& table)
{
    auto column = columnWhere(table, [&](const Column& each) {
        return budget.column.empty() ? each.role == Column::Role::Duration : each.name == budget.column;
    });
    if (!column && budget.column.empty())
        column = columnWhere(table, [](const Column& each) { return each.kind == Column::Length; });
    if (table.rowKind == TableInfo::RowKind::Summary)
        throw Failure(fmt::format("a row of {} is {}, not a span. Use sql.", table.name, table.description));
    if (!column || table.columns[*column].kind != Column::Length)
        throw Failure(fmt::format("{} has no column of durations{}.", table.name,
                                  budget.column.empty() ? "" : " named " + budget.column));
    return *column;
}

/// A rule only counts the spans that never ended, in its summary. So the start of the oldest one is found by
/// halving the range that is asked about.
std::optional<Timestamp> oldestUnended(const Budget& budget, Document& document)
{
    const auto info = infoOf(document, budget.subject + "_summary");
    const auto summary = info ? tableOf(document, info->name) : std::nullopt;
    const auto count = info ? columnWhere(*info, [](const Column& each) { return each.name == "incomplete"; })
                            : std::nullopt;
    if (!summary || !count)
        return std::nullopt;
    Scope scope = scopeOf(budget.where, document);
    // A condition on a column that the summary lacks cannot rule any out.
    const RowTest test = bindToColumns(budget.where, info->columns, document).value_or(nullptr);
    const auto hasOne = [&](TimeRange range) {
        bool has = false;
        scope.range = range;
        summary->rows(
            scope, [&](TableRow&& row) { has |= numberIn(row.cells[*count]) > 0 && (!test || test(row)); });
        return has;
    };
    TimeRange range = scope.range.clippedTo(document.trace().range());
    if (!hasOne(range))
        return std::nullopt;
    while (range.length() > 1ns) {
        const Timestamp middle = middleOf(range);
        (hasOne({range.start, middle}) ? range.end : range.start) = middle;
    }
    return range.start;
}

std::vector<bool> functionsMatching(const std::string& pattern, const Functions& functions)
{
    std::vector<bool> matches;
    std::vector<std::string> names;
    // A name such as operator* or operator[] means itself.
    const bool isName = functions.find(pattern).has_value();
    for (size_t id = 0; id < functions.size(); ++id) {
        const std::string& name = names.emplace_back(functions[static_cast<FunctionId>(id)].name);
        matches.push_back(id > slot(FunctionId::Event) &&
                          (isName ? name == pattern : matchesGlob(pattern, name)));
    }
    if (std::ranges::count(matches, true) == 0)
        throw Failure(fmt::format("no function matches {}.{}", pattern, guessAt(pattern, names)));
    return matches;
}

} // namespace

Measurement measureCalls(const Budget& budget, Document& document)
{
    tableOf(document, kFunctionsTable);
    const auto calls = document.shared<Calls>();
    if (!calls || calls->threads.empty())
        throw Failure(
            "the trace has no timed calls. Record with uftrace, with -p function_graph, or with markers.");
    const std::vector<bool> isWanted = functionsMatching(budget.subject, calls->functions);
    Measurement found{.noun = "call"};
    Duration total{};
    for (const ThreadCalls& thread : calls->threads) {
        Timestamp outerEnd = kMinTime;
        NestingCursor cursor(thread, {}, false);
        for (Call call; cursor.next(call);) {
            if (!isWanted[call.span.label])
                continue;
            if (call.is(CallBits::Incomplete)) {
                found.unfinished.push_back(call.span.duration);
                continue;
            }
            found.add(call.span.duration, {call.span.range(), thread.thread},
                      calls->functions[call.function()].name);
            addUp(total, call.span.start < outerEnd ? 0ns : call.span.duration);
            outerEnd = std::max(outerEnd, call.span.end());
        }
    }
    found.total = total;
    return found;
}

Measurement measureSpans(const Budget& budget, Document& document)
{
    const auto info = infoOf(document, budget.subject);
    if (!info) {
        std::vector<std::string> names;
        std::ranges::transform(tablesOf(document.plugins()), std::back_inserter(names), &TableInfo::name);
        throw Failure(
            fmt::format("there is no rule or table {}.{}", budget.subject, guessAt(budget.subject, names)));
    }
    const size_t length = lengthColumn(budget, *info);
    const auto label = columnWhere(
        *info, [](const Column& each) { return each.role == Column::Role::Key && each.name != "comm"; });
    const auto start = columnWhere(*info, [](const Column& each) { return each.role == Column::Role::Time; });
    const auto test = bindToColumns(budget.where, info->columns, document);
    if (!test)
        throw Failure("where: " + test.error().message);
    const auto table = tableOf(document, info->name);
    if (!table)
        throw Failure(fmt::format("the trace does not have the events for {}.", info->name));

    Measurement found{.noun = "span"};
    const Timestamp end = document.trace().range().end;
    const auto add = [&](TableRow&& row) {
        const auto numberAt = [&](size_t column) {
            return static_cast<int64_t>(numberIn(row.cells[column]).value_or(0));
        };
        const Timestamp time = start ? timestamp(numberAt(*start)) : document.trace().range().start;
        const Duration lasted(numberAt(length));
        if (numberIn(row.cells[length]))
            found.add(lasted, row.place.value_or(Place{{time, time + lasted}}),
                      label ? toText(row.cells[*label]) : "");
        else
            found.unfinished.push_back(end - time);
    };
    queryTable(*table, {scopeOf(budget.where, document), *test}, add, Progress());
    if (const auto since = oldestUnended(budget, document))
        found.unfinished.push_back(end - *since);
    // Each event of a rule for instants is a row of no length, which would hold any budget.
    if (found.worst && found.worst->length == 0ns)
        found.blindSpot = fmt::format("no row of {} lasts any time.", info->name);
    return found;
}

} // namespace tracefin::budgets
