#include "model/sql/pivot.h"

#include "model/base/text.h"
#include "model/sql/relation.h"

#include <fmt/format.h>

namespace tracefin::sql {
namespace {

/// In backquotes, which SQLite never takes for a string, as it does a misspelt name in double quotes.
std::string identifier(std::string_view name)
{
    return inQuotes(name, '`');
}

std::string conditionOn(const std::string& column, const Value& value)
{
    const auto* text = std::get_if<std::string>(&value);
    if (!text)
        return identifier(column) + (value.index() == 0 ? " is null" : " = " + toText(value));
    const std::string quoted = inQuotes(*text, '\'');
    // Bytes come out of a query as hex.
    const bool mayBeBytes =
        text->size() % 2 == 0 && text->find_first_not_of("0123456789abcdef") == std::string::npos;
    return identifier(column) + (mayBeBytes ? fmt::format(" in ({0}, x{0})", quoted) : " = " + quoted);
}

PivotTable pivotTableOf(const Relation& relation, const TableInfo* info)
{
    PivotTable table{relation.name};
    for (const Relation::Column& column : relation.columns()) {
        table.columns.push_back(column.name);
        if (column.role == Relation::Role::None && column.type != "TEXT")
            table.measures.push_back(column.name);
        if (table.usualGroup.empty() && column.type == "TEXT" && !column.isHidden)
            table.usualGroup = column.name;
    }
    if (relation.isOfEvents())
        table.usualGroup = std::ranges::count(table.columns, "event") > 0 ? "event" : "common_comm";
    if (const auto length = std::ranges::find_if(
            table.measures,
            [](const std::string& name) { return name.ends_with("_ns") && !name.ends_with("ts_ns"); });
        length != table.measures.end())
        table.usualMeasure = *length;
    if (!info)
        return table;
    if (const auto key = std::ranges::find(info->columns, Column::Role::Key, &Column::role);
        key != info->columns.end())
        table.usualGroup = key->name;
    return table;
}

} // namespace

std::vector<PivotTable> pivotTablesOf(const Document& document)
{
    const std::vector<TableInfo> infos = tablesOf(document.plugins());
    std::vector<Relation> relations = relationsOf(document);
    std::ranges::sort(relations, {},
                      [](const Relation& each) { return std::pair(each.isOfEvents(), each.name); });
    std::vector<PivotTable> tables;
    for (const Relation& relation : relations) {
        const auto info =
            relation.isOfEvents() ? infos.end() : std::ranges::find(infos, relation.name, &TableInfo::name);
        if (relation.rowCount != 0 && (info == infos.end() || document.table(relation.name)))
            tables.push_back(pivotTableOf(relation, info == infos.end() ? nullptr : &*info));
    }
    return tables;
}

std::string Pivot::query() const
{
    std::vector<std::string> selected;
    std::vector<size_t> places;
    for (const std::string& group : groups) {
        selected.push_back(identifier(group));
        places.push_back(selected.size());
    }
    selected.emplace_back(groups.empty() ? "*" : "count(*) as count");
    const std::string measured = identifier(measure);
    const char* unit = measure.ends_with("_ns") ? "_ns" : "";
    if (!groups.empty() && !measure.empty())
        selected.push_back(
            fmt::format("sum({0}) as sum{1}, median({0}) as median{1},\n  percentile({0}, 99) as p99{1}, "
                        "max({0}) as max{1}",
                        measured, unit));
    std::string text = fmt::format("select {}\nfrom {}", fmt::join(selected, ", "), identifier(table));
    for (const char* word = " where "; const auto& [column, value] : conditions)
        text += std::exchange(word, " and ") + conditionOn(column, value);
    if (!groups.empty())
        text += fmt::format("\ngroup by {} order by {} desc", fmt::join(places, ", "),
                            groups.size() + (measure.empty() ? 1 : 2));
    else if (!measure.empty())
        text += fmt::format("\norder by {} desc", measured);
    return text + fmt::format(" limit {}", kMostRows);
}

Pivot Pivot::drilledInto(const TableRow& row) const
{
    Pivot inner{table, {}, measure, conditions};
    for (size_t index = 0; index < groups.size(); ++index)
        inner.conditions.emplace_back(groups[index], row.cells[index]);
    return inner;
}

} // namespace tracefin::sql
