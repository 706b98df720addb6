#include "app/call_arguments.h"
#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/base/text.h"
#include "model/compare/latency_change.h"
#include "model/query/table_query.h"
#include "model/query/vocabulary.h"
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
        arguments.choice("--show", {"sums", "latency", "findings"}, m_show, "What to compare");
        arguments.flag("--per-second", m_showsRates, "Divide each total by the length of its run");
        arguments.optional("--filter", "EXPR", m_filter, "Only these tasks and CPUs, in both runs");
        arguments.optional("--limit", "N", m_limit, "At most this many rows");
        m_calls.declare(arguments);
        m_format.declare(arguments);
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        const auto filter = Filter::parse(m_filter.value_or(""));
        if (!filter)
            throw UsageError("--filter: " + filter.error().message);
        m_calls.filter();
        const auto earlier = m_plugins.open(m_before);
        const auto later = m_plugins.open(m_after);
        analyse(*earlier);
        analyse(*later);
        m_calls.apply(*earlier);
        m_calls.apply(*later);
        for (const FilterError& error : unmatchedNames(filter->expression(), {earlier.get(), later.get()}))
            warn(m_after, error.message);
        const ComparedRun before{*earlier, scopeInEarlierRun(filter->expression(), *later, *earlier)};
        const ComparedRun after{*later, scopeOf(filter->expression(), *later)};
        Progress progress;
        if (m_show == "sums")
            return write(changeColumns(), sumsOf(before, after, progress));
        const auto findings = compareFindings(before, after, progress);
        if (m_show == "findings")
            return write(findingChangeColumns(), findings);
        const auto latencies = compareLatencies(before, after, progress);
        const LatencyVerdict verdict = verdictOn(latencies, findings, lossIn(before, after));
        if (latencies.empty())
            throw Failure(m_after + ": " + verdict.headline + ' ' + verdict.grounds);
        if (m_format.value() == TextFormat::Text)
            print(printable(verdict.headline + ' ' + verdict.grounds) + "\n\n");
        return write(latencyChangeColumns(), latencies);
    }

private:
    std::vector<Change> sumsOf(const ComparedRun& before, const ComparedRun& after, Progress& progress) const
    {
        std::vector<std::string> warnings;
        std::vector<Change> changes =
            compareRuns(before, after, m_showsRates ? Sums::Rates : Sums::Totals, warnings, progress);
        if (changes.empty())
            warnings.push_back(fmt::format("The traces have none of these tables in common to compare: {}.",
                                           fmt::join(m_tables, ", ")));
        for (const std::string& warning : warnings)
            warn(m_after, warning);
        std::erase_if(changes,
                      [this](const Change& change) { return !m_table.empty() && change.table != m_table; });
        return changes;
    }

    template <typename Changes>
    ExitStatus write(const std::vector<Column>& columns, const Changes& changes) const
    {
        TableWriter writer(columns, m_format.value(), print);
        for (size_t index = 0; index < std::min(changes.size(), m_limit.value_or(SIZE_MAX)); ++index)
            writer.add(rowOf(changes[index]));
        writer.flush();
        return Done;
    }

    std::string m_before;
    std::string m_after;
    std::vector<std::string> m_tables;
    std::string m_table;
    std::string m_show = "sums";
    bool m_showsRates = false;
    std::optional<std::string> m_filter;
    std::optional<size_t> m_limit;
    CallArguments m_calls;
    FormatArgument m_format;
    PluginArguments m_plugins;
};

} // namespace

CommandType diffCommand()
{
    return {"diff", "Compare two runs, the largest change first", std::make_shared<Diff>()};
}

} // namespace tracefin
