#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/compare/compare.h"
#include "model/query/table_query.h"
#include "plugins/plugins.h"

#include <fmt/format.h>

namespace tracefin {
namespace {

class Diff final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        std::ranges::transform(comparedTables(builtInPlugins()), std::back_inserter(m_tables),
                               &TableInfo::name);
        arguments.required("BEFORE", "", m_before, kFileHelp);
        arguments.required("AFTER", "", m_after, "The run to compare it with");
        arguments.choice("--table", m_tables, m_table, "Only this table");
        arguments.optional("--limit", "N", m_limit, "At most this many rows");
        m_format.declare(arguments);
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        const auto before = m_plugins.open(m_before);
        const auto after = m_plugins.open(m_after);
        analyse(*before);
        analyse(*after);
        std::vector<std::string> warnings;
        Progress progress;
        std::vector<Change> changes = compareRuns(*before, *after, warnings, progress);
        if (changes.empty())
            warnings.push_back(fmt::format("The traces have none of these tables in common to compare: {}.",
                                           fmt::join(m_tables, ", ")));
        for (const std::string& warning : warnings)
            warn(m_after, warning);

        std::erase_if(changes,
                      [this](const Change& change) { return !m_table.empty() && change.table != m_table; });
        changes.resize(std::min(changes.size(), m_limit.value_or(SIZE_MAX)));
        TableWriter writer(changeColumns(), m_format.value(), print);
        for (const Change& change : changes)
            writer.add(rowOf(change));
        writer.flush();
        return Done;
    }

private:
    std::string m_before;
    std::string m_after;
    std::vector<std::string> m_tables;
    std::string m_table;
    std::optional<size_t> m_limit;
    FormatArgument m_format;
    PluginArguments m_plugins;
};

} // namespace

CommandType diffCommand()
{
    return {"diff", "Compare two runs, the largest change first", std::make_shared<Diff>()};
}

} // namespace tracefin
