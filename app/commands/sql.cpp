#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/base/text.h"
#include "model/query/table_query.h"
#include "model/sql/query.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

/// Prints results one after the other.
class ResultPrinter {
public:
    explicit ResultPrinter(TextFormat format) : m_format(format) {}

    sql::ResultSink sink()
    {
        const auto start = [this](std::vector<Column> columns) {
            flush();
            print(m_writer && m_format != TextFormat::JsonLines ? "\n" : "");
            // Times stay plain numbers, fit to go into the next query.
            for (Column& column : columns)
                column.kind = column.kind == Column::Text ? Column::Text : Column::Id;
            m_writer.emplace(std::move(columns), m_format, print);
        };
        const auto add = [this](TableRow&& row) {
            m_writer->add(row);
            return true;
        };
        return {start, add, true};
    }
    void flush()
    {
        if (m_writer)
            m_writer->flush();
    }

private:
    TextFormat m_format;
    std::optional<TableWriter> m_writer;
};

/// Makes one result of those of several files, with the column `file` in front.
class FileColumn {
public:
    explicit FileColumn(sql::ResultSink output) : m_output(std::move(output)) {}

    sql::ResultSink sinkFor(const std::string& path)
    {
        const auto start = [this](std::vector<Column> columns) {
            for (Column& column : columns)
                column.name = sql::foldedName(column.name) == "file" ? "own_file" : column.name;
            columns.insert(columns.begin(), {"file", "", Column::Text});
            if (m_columns.empty())
                m_output.columns(m_columns = columns);
            else if (!std::ranges::equal(columns, m_columns, {}, &Column::name, &Column::name))
                throw Failure("its result has other columns than the first file's. Name the columns.");
        };
        const auto add = [this, path](TableRow&& row) {
            row.cells.insert(row.cells.begin(), path);
            return m_output.row(std::move(row));
        };
        return {start, add};
    }

private:
    sql::ResultSink m_output;
    std::vector<Column> m_columns;
};

/// Rows that are kept for --then.
struct KeptResults {
    TableInfo table{"results", "", "a row that a file has given"};
    std::vector<TableRow> rows;

    sql::ResultSink sink()
    {
        return {[this](const std::vector<Column>& columns) {
                    for (const Column& column : columns)
                        table.columns.push_back({column.name, "", column.kind, Column::Role::None});
                },
                [this](TableRow&& row) {
                    rows.push_back(std::move(row));
                    return true;
                }};
    }
    sql::Relation relation() const
    {
        return sql::tableRelation(table, [this](const sql::Source&) {
            return TableSource{[this](const Scope&, const TableSource::RowSink& take) {
                for (const TableRow& row : rows)
                    take(TableRow(row));
            }};
        });
    }
};

std::string mistakeIn(std::string_view name, std::string_view script, const sql::QueryError& error)
{
    const std::string line =
        error.position && script.find('\n') != std::string::npos
            ? fmt::format(", line {}", 1 + std::ranges::count(script.substr(0, *error.position), '\n'))
            : "";
    return fmt::format("In {}{}: {}", name, line, error.message);
}

class Sql final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.repeated("FILE", "", m_paths,
                           "Traces, and last the query; \"select * from tables\" lists the tables");
        arguments.optional("--script", "FILE", m_scriptFile, "Read the query from this file");
        arguments.optional("--then", "QUERY", m_then,
                           "Ask this of the table \"results\": the rows of all files");
        m_format.declare(arguments);
        arguments.flag("--time", m_isTimed, "Say how long the query took, without the load");
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        if (m_paths.size() < (m_scriptFile ? 1U : 2U))
            throw UsageError("sql needs a FILE and a QUERY. Try tracefin sql --help.");
        m_script = m_scriptFile ? textOfFile(*m_scriptFile) : m_paths.back();
        if (!m_scriptFile)
            m_paths.pop_back();

        ResultPrinter printer(m_format.value());
        ExitStatus status = Done;
        if (m_paths.size() == 1 && !m_then)
            ask(*m_plugins.open(m_paths.front()), printer.sink());
        else
            status = m_then ? askEachThenAll(printer.sink()) : askEach(printer.sink());
        printer.flush();
        return status;
    }

private:
    void ask(Document& document, const sql::ResultSink& sink)
    {
        const std::vector<std::string> known = document.warnings();
        const auto started = std::chrono::steady_clock::now();
        const auto outcome = sql::runQuery(document, m_script, sink, m_progress);
        if (m_isTimed)
            complain("The query took " + formatDuration(std::chrono::steady_clock::now() - started));
        for (const std::string& warning : document.warnings()) {
            if (std::ranges::count(known, warning) == 0)
                warn(document.path(), warning);
        }
        if (!outcome)
            throw UsageError(mistakeIn(m_scriptFile.value_or("the query"), m_script, outcome.error()));
    }

    /// The traces are loaded one after the other, and one that fails does not stop the rest.
    ExitStatus askEach(const sql::ResultSink& sink)
    {
        FileColumn joined(sink);
        size_t answered = 0;
        std::string mistake;
        for (const std::string& path : m_paths) {
            std::shared_ptr<Document> document;
            try {
                document = m_plugins.load(path);
                if (m_then && !m_first)
                    m_first = document;
                ask(*document, joined.sinkFor(path));
                ++answered;
            } catch (const UsageError& error) {
                mistake = error.what();
                complain(fmt::format("{}: {}", path, mistake));
            } catch (const Failure& error) {
                complain(document ? fmt::format("{}: {}", path, error.what()) : error.what());
            }
        }
        if (mistake.find("no such column: file") != std::string::npos)
            complain("Each file is asked on its own. --then asks all their rows, with the column \"file\".");
        return answered == m_paths.size() ? Done : answered == 0 && !mistake.empty() ? WrongUsage : Unusable;
    }

    ExitStatus askEachThenAll(const sql::ResultSink& sink)
    {
        KeptResults results;
        const ExitStatus status = askEach(results.sink());
        if (results.table.columns.empty())
            return status;
        const auto outcome = sql::Database({*m_first, m_progress}, {results.relation()}).run(*m_then, sink);
        if (!outcome)
            throw UsageError(mistakeIn("--then", *m_then, outcome.error()));
        return status;
    }

    std::vector<std::string> m_paths;
    std::optional<std::string> m_scriptFile;
    std::optional<std::string> m_then;
    std::string m_script;
    bool m_isTimed = false;
    FormatArgument m_format;
    PluginArguments m_plugins;
    Progress m_progress;
    /// The functions of SQL need a trace, in --then too.
    std::shared_ptr<Document> m_first;
};

} // namespace

CommandType sqlCommand()
{
    return {"sql", "Ask traces in SQL", std::make_shared<Sql>()};
}

} // namespace tracefin
