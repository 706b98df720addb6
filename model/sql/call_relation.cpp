// The table "NAME()": the calls of one function, with a column for each argument.

#include "model/base/text.h"
#include "model/calls/call_text.h"
#include "model/calls/call_tree.h"
#include "model/sql/relation.h"

#include <re2/re2.h>

namespace tracefin::sql {
namespace {

/// Numbers become numbers, and strings lose their quotes.
Value valueOf(const std::string& text)
{
    if (text.empty() || text == "NULL")
        return {};
    if (const auto number = parseInteger(text))
        return *number;
    static const RE2 decimal(R"((-?\d+\.\d+))");
    if (double real = 0; RE2::FullMatch(text, decimal, &real))
        return real;
    return text.size() > 1 && text.starts_with('"') ? text.substr(1, text.rfind('"') - 1) : text;
}

using Visit = std::function<bool(const ThreadCalls&, const CallText&, const Call&)>;

/// Until `visit` returns false. Call filters do not apply, since a query has its own.
void forEachCallOf(FunctionId function, const Calls& calls, const Trace& trace, const Scope& scope,
                   const Visit& visit)
{
    for (const ThreadCalls& thread : calls.threads) {
        const CallText text(trace, calls, thread);
        NestingCursor cursor(thread, scope.range, false);
        for (Call call; scope.has(thread.thread) && cursor.next(call);) {
            if (calls.functions.namesakes()[call.span.label] == function &&
                call.span.start >= scope.range.start && !visit(thread, text, call))
                return;
        }
    }
}

std::string columnOf(const Argument& argument, size_t index)
{
    static const RE2 taken(R"(|ts_ns|duration_ns|pid|depth|retval|arg\d+)");
    const std::string name = foldedName(argument.name);
    return RE2::FullMatch(name, taken) ? "arg" + std::to_string(index + 1) : name;
}

Relation relationOf(const std::string& name, FunctionId function, const std::shared_ptr<const Calls>& calls,
                    const Document& document)
{
    TableInfo table{name,
                    "",
                    "a call of one function",
                    {{"ts_ns", "", Column::Time},
                     {"duration_ns", "", Column::Length},
                     {"pid", "", Column::Id},
                     {"depth", "", Column::Id},
                     {"retval", "", Column::Id}}};
    // Overloads share the table, so it has the parameters of them all.
    std::set<uint32_t> seen;
    const auto overloads = static_cast<size_t>(std::ranges::count(calls->functions.namesakes(), function));
    forEachCallOf(function, *calls, document.trace(), {},
                  [&](const ThreadCalls&, const CallText& text, const Call& call) {
                      if (!call.is(CallBits::HasArguments) || !seen.insert(call.span.label).second)
                          return true;
                      for (size_t index = 0; const Argument& argument : text.namedArguments(call.span)) {
                          if (const std::string column = columnOf(argument, index++);
                              std::ranges::count(table.columns, column, &Column::name) == 0)
                              table.columns.push_back({column, "", Column::Id, Column::Role::None});
                      }
                      return seen.size() < overloads;
                  });
    const auto rows = [=, columns = table.columns, &document](const Scope& scope,
                                                              const TableSource::RowSink& sink) {
        forEachCallOf(
            function, *calls, document.trace(), scope,
            [&](const ThreadCalls& thread, const CallText& text, const Call& call) {
                TableRow row{{nanos(call.span.start),
                              call.is(CallBits::Incomplete) ? Value() : Value(nanos(call.span.duration)),
                              int64_t{raw(thread.pid)}, int64_t{call.level},
                              valueOf(text.result(call.span))}};
                row.cells.resize(columns.size());
                for (size_t index = 0; const Argument& argument : text.namedArguments(call.span)) {
                    if (const auto column =
                            std::ranges::find(columns, columnOf(argument, index++), &Column::name);
                        column != columns.end())
                        row.cells[static_cast<size_t>(column - columns.begin())] = valueOf(argument.value);
                }
                sink(std::move(row));
                return true;
            });
    };
    return tableRelation(table, [rows](const Source&) { return TableSource{rows}; });
}

} // namespace

std::vector<Relation> callRelations(const Source& source, const std::string& query)
{
    static const RE2 quotedCall(R"re("([^"]+)\(\)")re");
    std::set<std::string> names;
    re2::StringPiece rest(query);
    for (std::string name; RE2::FindAndConsume(&rest, quotedCall, &name);)
        names.insert(name);
    const auto calls = names.empty() ? nullptr : callsOf(source.document, source.progress);
    std::vector<Relation> relations;
    for (const std::string& name : names) {
        if (const auto function = calls ? calls->functions.find(name) : std::nullopt)
            relations.push_back(relationOf(name + "()", *function, calls, source.document));
    }
    return relations;
}

} // namespace tracefin::sql
