#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/query/table_query.h"
#include "model/sql/query.h"

namespace tracefin {
namespace {

class Sql final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.required("FILE", "", m_path, kFileHelp);
        arguments.required("QUERY", "", m_query,
                           "A SELECT in SQLite's dialect; \"select * from tables\" lists the tables");
        m_format.declare(arguments);
        arguments.flag("--time", m_isTimed, "Say how long the query took, without the load");
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        const auto document = m_plugins.open(m_path);
        const std::vector<std::string> known = document->warnings();
        std::optional<TableWriter> writer;
        const auto start = [&](std::vector<Column> columns) {
            // Times stay plain numbers, fit to go into the next query.
            for (Column& column : columns)
                column.kind = column.kind == Column::Text ? Column::Text : Column::Id;
            writer.emplace(std::move(columns), m_format.value(), print);
        };
        const auto add = [&](TableRow&& row) {
            writer->add(row);
            return true;
        };
        Progress progress;
        const auto started = std::chrono::steady_clock::now();
        const auto outcome = sql::runQuery(*document, m_query, {start, add}, progress);
        if (m_isTimed)
            complain("The query took " + formatDuration(std::chrono::steady_clock::now() - started));
        for (const std::string& warning : document->warnings()) {
            if (std::ranges::count(known, warning) == 0)
                warn(m_path, warning);
        }
        if (!outcome)
            throw UsageError("In the query: " + outcome.error().message);
        writer->flush();
        return Done;
    }

private:
    std::string m_path;
    std::string m_query;
    bool m_isTimed = false;
    FormatArgument m_format;
    PluginArguments m_plugins;
};

} // namespace

CommandType sqlCommand()
{
    return {"sql", "Ask a trace in SQL", std::make_shared<Sql>()};
}

} // namespace tracefin
