#include "model/sql/relation.h"

#include "model/query/slices.h"

#include <fmt/core.h>

namespace tracefin::sql {
namespace {

TableSource threadRows(const ThreadTable& threads)
{
    return {[&threads](const Scope& scope, const TableSource::RowSink& sink) {
        const auto known = [](Timestamp time) {
            return time > kMinTime && time < kMaxTime ? Value(nanos(time)) : Value();
        };
        for (const ThreadId id : threads.ids()) {
            const Thread& thread = threads[id];
            if (scope.has(id) && !thread.idleOf)
                sink({{int64_t{raw(thread.pid)}, std::string(thread.name()),
                       thread.process ? Value(int64_t{raw(*thread.process)}) : Value(),
                       known(thread.life.start), known(thread.life.end)}});
        }
    }};
}

Relation threadsRelation()
{
    return tableRelation({"threads",
                          "",
                          "a thread; those that had the same pid have a row each",
                          {{"pid", "", Column::Id},
                           {"comm", "", Column::Text},
                           {"tgid", "", Column::Id},
                           {"birth_ns", "", Column::Time},
                           {"death_ns", "", Column::Time}}},
                         [](const Source& source) { return threadRows(source.document.threads()); });
}

Relation pluginRelation(const TableInfo& table)
{
    return tableRelation(table, [name = table.name](const Source& source) {
        source.document.analyseFor(name, source.progress);
        return source.document.table(name);
    });
}

/// Lists the others, as SQLite's own schema table would if they were stored.
Relation indexRelation(std::vector<Relation> relations)
{
    const TableSource rows{
        [relations = std::move(relations)](const Scope&, const TableSource::RowSink& sink) {
            for (const Relation& relation : relations) {
                if (relation.rowCount == 0)
                    continue;
                std::string columns;
                for (const Relation::Column& column : relation.columns())
                    columns += column.isHidden ? "" : (columns.empty() ? "" : ", ") + column.name;
                sink({{relation.name, relation.description, columns}});
            }
        }};
    return tableRelation(
        {"tables",
         "",
         "a table",
         {{"name", "", Column::Text}, {"description", "", Column::Text}, {"columns", "", Column::Text}}},
        [rows](const Source&) { return std::optional(rows); });
}

} // namespace

std::vector<Relation> relationsOf(const Document& document)
{
    std::vector<Relation> relations;
    std::set<std::string> names{"tables"};
    const auto add = [&](Relation relation, const std::string& prefix) {
        while (relation.name.empty() || foldedName(relation.name).starts_with("sqlite_") ||
               !names.insert(foldedName(relation.name)).second)
            relation.name = fmt::format("{}_{}", prefix.empty() ? "event" : prefix, relation.name);
        relations.push_back(std::move(relation));
    };

    const Trace& trace = document.trace();
    add(eventRelation(trace, nullptr), "");
    add(threadsRelation(), "");
    add(tableRelation(slicesTable(),
                      [](const Source& source) {
                          source.document.analyse(source.progress);
                          return sliceRows(source.document);
                      }),
        "");
    const auto addTables = [&, tables = tablesOf(document.plugins())](bool giveWay) {
        for (const TableInfo& table : tables) {
            if (table.givesWay == giveWay)
                add(pluginRelation(table), "table");
        }
    };
    addTables(false);
    // Of two types with one name, one that has events keeps it.
    for (const bool occurs : {true, false}) {
        for (const EventType* type : trace.schema().types()) {
            if (trace.typeCounts().contains(type->id()) == occurs)
                add(eventRelation(trace, type), type->system());
        }
    }
    addTables(true);
    relations.push_back(indexRelation(relations));
    return relations;
}

Cell cellOf(const Value& value, std::string& text)
{
    if (const auto* number = std::get_if<int64_t>(&value))
        return *number;
    if (const auto* word = std::get_if<uint64_t>(&value))
        return static_cast<int64_t>(*word);
    if (const auto* real = std::get_if<double>(&value))
        return *real;
    if (std::holds_alternative<std::monostate>(value))
        return {};
    text.clear();
    if (const auto* string = std::get_if<std::string>(&value))
        text = *string;
    else
        appendJson(text, value);
    return std::string_view(text);
}

std::string inQuotes(std::string_view text, char quote)
{
    std::string quoted(1, quote);
    for (const char c : text)
        quoted.append(c == quote ? 2 : 1, c);
    return quoted + quote;
}

std::string quotedName(std::string_view name)
{
    return inQuotes(name.substr(0, name.find('\0')), '"');
}

std::string foldedName(std::string_view name)
{
    std::string folded(name.substr(0, name.find('\0')));
    for (char& c : folded)
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return folded;
}

} // namespace tracefin::sql
