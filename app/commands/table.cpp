#include "app/call_arguments.h"
#include "app/console.h"
#include "app/timing_arguments.h"
#include "app/trace_arguments.h"
#include "model/base/text.h"
#include "model/query/byte_pattern.h"
#include "model/query/table_query.h"

#include <fmt/format.h>

namespace tracefin {
namespace {

template <typename Item>
const Item& named(const std::vector<Item>& items, const std::string& name, std::string_view what)
{
    std::vector<std::string> names;
    for (const Item& item : items) {
        if (item.name == name)
            return item;
        names.push_back(item.name);
    }
    throw UsageError(
        fmt::format("There is no {} \"{}\". There are: {}.", what, name, fmt::join(names, ", ")));
}

class Table final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.optional("NAME", "", m_name, "Which table");
        arguments.optional("FILE", "", m_path, kFileHelp);
        arguments.flag("--list", m_list, "Name every table");
        m_selection.declare(arguments);
        m_timing.declare(arguments);
        arguments.optional("--sort", "COLUMN", m_sort, "Largest first");
        arguments.optional("--limit", "N", m_limit, "At most this many rows");
        m_calls.declare(arguments);
        arguments.optional("--bytes", "PATTERN", m_bytes,
                           "Of table spi, only transfers that hold this: '9f ?? 25'");
        m_format.declare(arguments);
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        const std::vector<TableInfo> tables = tablesOf(m_plugins.plugins());
        if (m_list) {
            for (const TableInfo& table : tables)
                print(fmt::format("{:<18} {}\n", table.name, table.description));
            return Done;
        }
        if (!m_path)
            throw UsageError("table needs a NAME and a FILE. tracefin table --list names the tables.");
        printTable(named(tables, *m_name, "table"));
        return Done;
    }

private:
    void printTable(const TableInfo& table) const
    {
        TableQuery query{.limit = m_limit.value_or(SIZE_MAX)};
        if (m_sort)
            query.sortColumn = &named(table.columns, *m_sort, "column") - table.columns.data();
        m_selection.filter();
        m_timing.goals();
        const auto bytes = m_bytes ? parseBytePattern(*m_bytes) : Expression();
        if (!bytes)
            throw UsageError(fmt::format("--bytes '{}': {}", *m_bytes, bytes.error().message));
        m_calls.filter();
        const auto document = m_plugins.open(*m_path, &m_selection);
        analyse(*document, table.name);
        m_calls.apply(*document);

        Expression expression = m_selection.tableExpression(*document);
        expression.operands.push_back(*bytes);
        const auto test = bindToColumns(expression, table.columns, *document);
        if (!test)
            throw UsageError(test.error().message);
        query.scope = m_timing.appliedTo(scopeOf(expression, *document), *document);
        query.test = *test;

        TableWriter writer(table.columns, m_format.value(), print);
        if (const auto source = document->table(table.name))
            queryTable(*source, query, [&](TableRow&& row) { writer.add(row); }, Progress());
        else
            warn(*m_path, "The trace has none of the events that the table " + table.name + " is made from.");
        writer.flush();
    }

    std::optional<std::string> m_name;
    std::optional<std::string> m_path;
    bool m_list = false;
    SelectionArguments m_selection;
    TimingArguments m_timing;
    std::optional<std::string> m_sort;
    std::optional<size_t> m_limit;
    std::optional<std::string> m_bytes;
    CallArguments m_calls;
    FormatArgument m_format;
    PluginArguments m_plugins;
};

} // namespace

CommandType tableCommand()
{
    return {"table", "Print a table: tasks, wakeups, irqs, spikes and more", std::make_shared<Table>()};
}

} // namespace tracefin
