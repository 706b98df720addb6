#include "model/query/table_query.h"

#include "model/filter/comparison.h"

namespace tracefin {
namespace {

using Kind = Expression::Kind;

/// The members of `universe` for which the expression can hold, where `members` decides leaves of `kind`.
/// Nothing if it sets no limit.
template <typename Id, typename Members, typename Universe>
std::optional<std::set<Id>> limitOf(const Expression& expression, Kind kind, const Members& members,
                                    const Universe& universe)
{
    if (expression.kind == kind)
        return members(expression);
    if (expression.kind == Kind::Not) {
        if (expression.operands[0].kind != kind)
            return std::nullopt;
        std::set<Id> rest = universe();
        for (const Id id : members(expression.operands[0]))
            rest.erase(id);
        return rest;
    }
    std::optional<std::set<Id>> result;
    for (const Expression& operand : expression.operands) {
        auto limit = limitOf<Id>(operand, kind, members, universe);
        if (!limit && expression.kind == Kind::Any)
            return std::nullopt;
        if (!result)
            result = std::move(limit);
        else if (limit && expression.kind == Kind::Any)
            result->merge(*limit);
        else if (limit)
            std::erase_if(*result, [&](Id id) { return !limit->contains(id); });
    }
    return result;
}

TimeRange rangeOf(const Expression& expression)
{
    TimeRange range = expression.range;
    if (expression.kind == Kind::All) {
        for (const Expression& operand : expression.operands)
            range = range.clippedTo(rangeOf(operand));
    }
    return range;
}

template <typename Id>
std::set<Id> setOf(const std::vector<Id>& ids)
{
    return {ids.begin(), ids.end()};
}

RowTest bindComparison(const Expression& expression, const std::vector<Column>& columns)
{
    const std::string name =
        expression.field.starts_with("common_") ? expression.field.substr(7) : expression.field;
    const auto column = std::ranges::find(columns, name, &Column::name);
    if (column == columns.end()) {
        std::vector<std::string> known;
        std::ranges::transform(columns, std::back_inserter(known), &Column::name);
        throw unknownField(expression, known, "The table has no column");
    }
    return [comparison = Comparison(expression), index = static_cast<size_t>(column - columns.begin())](
               const TableRow& row) { return comparison.holdsOf(row.cells[index]); };
}

RowTest bindRows(const Expression& expression, const std::vector<Column>& columns, const Document& document)
{
    std::vector<RowTest> operands;
    operands.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands)
        operands.push_back(bindRows(operand, columns, document));
    switch (expression.kind) {
    case Kind::All:
    case Kind::Any:
        return [operands, any = expression.kind == Kind::Any](const TableRow& row) {
            return std::ranges::any_of(operands, [&](const RowTest& test) { return test(row) == any; }) ==
                   any;
        };
    case Kind::Not:
        return [test = operands[0]](const TableRow& row) { return !test(row); };
    case Kind::Compare:
        return bindComparison(expression, columns);
    case Kind::Text:
        return [needle = expression.literal](const TableRow& row) {
            return std::ranges::any_of(
                row.cells, [&](const Value& cell) { return toText(cell).find(needle) != std::string::npos; });
        };
    case Kind::Event:
        throw FilterError{"The rows of a table are not events, so they cannot be picked by event.",
                          expression.position, expression.literal.size()};
    default:
        return [scope = scopeOf(expression, document)](const TableRow& row) {
            return row.place && scope.has(*row.place);
        };
    }
}

/// Whether `scopeOf` says all that the expression does.
bool isScope(const Expression& expression)
{
    const auto isPlace = [](Kind kind) { return kind == Kind::Task || kind == Kind::Cpus; };
    if (expression.kind == Kind::Any)
        return std::ranges::all_of(expression.operands, [&](const Expression& each) {
            return isPlace(each.kind) && each.kind == expression.operands[0].kind;
        });
    return isPlace(expression.kind) || expression.kind == Kind::Time ||
           (expression.kind == Kind::Not && isPlace(expression.operands[0].kind));
}

/// Rows of statistics have no one place, so what the scope has done must not be tested again.
Expression withoutScope(Expression expression)
{
    if (expression.kind == Kind::Any && expression.operands.size() == 1)
        return withoutScope(expression.operands[0]);
    if (isScope(expression))
        return {};
    if (expression.kind == Kind::All)
        std::ranges::transform(expression.operands, expression.operands.begin(), withoutScope);
    return expression;
}

} // namespace

Scope scopeOf(const Expression& expression, const Document& document)
{
    const ThreadTable& threads = document.threads();
    return {rangeOf(expression),
            limitOf<Cpu>(
                expression, Kind::Cpus, [](const Expression& leaf) { return leaf.cpus; },
                [&] { return setOf(document.trace().cpus()); }),
            limitOf<ThreadId>(
                expression, Kind::Task,
                [&](const Expression& leaf) { return setOf(threads.matching(leaf.literal)); },
                [&] { return setOf(threads.ids()); })};
}

FilterResult<RowTest> bindToColumns(const Expression& expression, const std::vector<Column>& columns,
                                    const Document& document)
{
    try {
        return bindRows(withoutScope(expression), columns, document);
    } catch (const FilterError& error) {
        return tl::unexpected(error);
    }
}

int64_t queryTable(const TableSource& source, const TableQuery& query, const TableSource::RowSink& sink,
                   const Progress& progress)
{
    std::vector<TableRow> best;
    bool trimmed = false;
    const auto precedes = [&](const TableRow& left, const TableRow& right) {
        const size_t column = *query.sortColumn;
        return query.descending ? isLess(right.cells[column], left.cells[column])
                                : isLess(left.cells[column], right.cells[column]);
    };
    const auto trim = [&] {
        std::ranges::stable_sort(best, precedes);
        best.resize(std::min(best.size(), query.limit));
        trimmed = true;
    };

    size_t passed = 0;
    source.rows(query.scope, [&](TableRow&& row) {
        progress.check();
        if (query.test && !query.test(row))
            return;
        if (passed++ < query.limit && !query.sortColumn)
            return sink(std::move(row));
        if (!query.sortColumn || query.limit == 0 || (trimmed && !precedes(row, best[query.limit - 1])))
            return;
        best.push_back(std::move(row));
        if (best.size() / 2 >= query.limit)
            trim();
    });
    trim();
    for (TableRow& row : best)
        sink(std::move(row));
    return static_cast<int64_t>(passed);
}

} // namespace tracefin
