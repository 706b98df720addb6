#include "model/query/table_query.h"

#include "model/base/text.h"
#include "model/filter/comparison.h"

#include <fmt/core.h>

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

size_t columnsTaken(std::string_view text)
{
    return static_cast<size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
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
