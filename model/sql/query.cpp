#include "model/sql/query.h"

#include "model/base/text.h"
#include "model/sql/connection.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <deque>

namespace tracefin::sql {
namespace {

constexpr const char* kReadOnly = "a query can only read, and create or drop views";

int authorise(void* namesRead, int action, const char* name, const char* /*argument*/,
              const char* /*database*/, const char* /*view*/)
{
    if (action == SQLITE_READ && name)
        static_cast<std::set<std::string>*>(namesRead)->insert(foldedName(name));
    // These two can reach beyond the connection even in a statement that counts as read-only.
    const bool isRefused =
        action == SQLITE_ATTACH || (action == SQLITE_PRAGMA && !foldedName(name).starts_with("table_"));
    return isRefused ? SQLITE_DENY : SQLITE_OK;
}

Value valueOf(sqlite3_stmt* statement, int column)
{
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER)
        return int64_t{sqlite3_column_int64(statement, column)};
    if (type == SQLITE_FLOAT)
        return sqlite3_column_double(statement, column);
    if (type == SQLITE_NULL)
        return {};
    const auto* start = static_cast<const uint8_t*>(sqlite3_column_blob(statement, column));
    const Bytes bytes(start, static_cast<size_t>(sqlite3_column_bytes(statement, column)));
    return type == SQLITE_TEXT ? std::string(asText(bytes)) : fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::vector<Column> columnsOf(sqlite3_stmt* statement)
{
    std::vector<Column> columns;
    std::map<std::string, int> uses;
    for (int index = 0; index < sqlite3_column_count(statement); ++index) {
        std::string name = sqlite3_column_name(statement, index);
        const int type = sqlite3_column_type(statement, index);
        const bool isTime = name.ends_with("ts_ns") || name == "birth_ns" || name == "death_ns";
        const char* declared = type == SQLITE_NULL ? sqlite3_column_decltype(statement, index) : nullptr;
        const bool isText =
            type == SQLITE_TEXT || type == SQLITE_BLOB || sqlite3_stricmp(declared, "TEXT") == 0;
        const Column::Kind kind = isText                                      ? Column::Text
                                  : sqlite3_stricmp(declared, "NUMERIC") == 0 ? Column::Real
                                  : isTime                                    ? Column::Time
                                  : name.ends_with("_ns")                     ? Column::Length
                                                                              : Column::Id;
        // The keys of a JSON object have to differ.
        if (const int count = ++uses[name]; count > 1)
            name += fmt::format(":{}", count);
        columns.push_back({name, name, kind});
    }
    return columns;
}

/// Adds a guess at what was meant to SQLite's "no such table" and "no such column".
QueryError errorOf(sqlite3* connection, const std::deque<Relation>& relations, const std::string& query,
                   size_t statementStart)
{
    QueryError error{sqlite3_errcode(connection) == SQLITE_AUTH ? kReadOnly : sqlite3_errmsg(connection)};
    if (const int offset = sqlite3_error_offset(connection); offset >= 0)
        error.position = statementStart + static_cast<size_t>(offset);
    const std::string table(after(error.message, "no such table: "));
    const std::string column(after(error.message, "no such column: "));
    std::vector<std::string> names;
    for (const Relation& relation : relations) {
        if (!table.empty() && relation.rowCount != 0)
            names.push_back(relation.name);
        else if (!column.empty() && query.find(relation.name) != std::string::npos)
            std::ranges::transform(relation.columns(), std::back_inserter(names), &Relation::Column::name);
    }
    if (const auto nearest = nearestWord(table + column.substr(column.rfind('.') + 1), names))
        error.message += fmt::format(". Did you mean {}?", *nearest);
    else if (!names.empty())
        error.message += ". \"select * from tables\" lists what this trace has.";
    return error;
}

bool selects(sqlite3_stmt* statement)
{
    return sqlite3_stmt_readonly(statement) && sqlite3_column_count(statement) > 0;
}

bool isAboutView(sqlite3_stmt* statement)
{
    static const RE2 start(R"((?i)^(?:[\s;]|\xef\xbb\xbf|--[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*)"
                           R"((?:create(?:\s+temp(?:orary)?)?|drop)\s+view\b)",
                           RE2::Latin1);
    return RE2::PartialMatch(sqlite3_sql(statement), start);
}

/// Returns whether all went well.
bool stepThrough(sqlite3_stmt* statement, const ResultSink& sink)
{
    int status = sqlite3_step(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        return false;
    sink.columns(columnsOf(statement));
    for (const int count = sqlite3_column_count(statement); status == SQLITE_ROW;
         status = sqlite3_step(statement)) {
        TableRow row;
        row.cells.reserve(static_cast<size_t>(count));
        for (int column = 0; column < count; ++column)
            row.cells.push_back(valueOf(statement, column));
        if (!sink.row(std::move(row)))
            return true;
    }
    return status == SQLITE_DONE;
}

} // namespace

Connection connect(const std::string& path)
{
    sqlite3* opened = nullptr;
    const int status =
        sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    Connection connection(opened, sqlite3_close);
    if (status != SQLITE_OK)
        throw Failure(fmt::format("SQLite says: {}.", sqlite3_errstr(status)));
    return connection;
}

std::string declarationOf(const std::vector<Relation::Column>& columns)
{
    std::string text;
    for (const Relation::Column& column : columns)
        text += fmt::format("{}{} {}{}", text.empty() ? "(" : ", ", quotedName(column.name), column.type,
                            column.isHidden ? " HIDDEN" : "");
    return text + ')';
}

struct Database::Engine {
    /// Creates and drops the views, and hands on each SELECT. `visit` returns whether all went well.
    tl::expected<void, QueryError> forEachSelect(const std::string& script,
                                                 const std::function<bool(sqlite3_stmt*)>& visit)
    {
        sqlite3* const database = connection.get();
        for (const char* rest = script.c_str(); *rest;) {
            const auto start = static_cast<size_t>(rest - script.c_str());
            sqlite3_stmt* prepared = nullptr;
            const int status = sqlite3_prepare_v2(database, rest, -1, &prepared, &rest);
            const Statement statement(prepared, sqlite3_finalize);
            if (status != SQLITE_OK)
                return tl::unexpected(errorOf(database, relations, script, start));
            if (!statement)
                continue;
            if (!selects(prepared) && !isAboutView(prepared))
                return tl::unexpected(QueryError{kReadOnly});
            if (selects(prepared) ? visit(prepared) : sqlite3_step(prepared) == SQLITE_DONE)
                continue;
            session.source.progress.check();
            if (session.failure)
                std::rethrow_exception(std::exchange(session.failure, nullptr));
            return tl::unexpected(
                QueryError{stepsLeft < 0 ? "the query takes too many steps" : sqlite3_errmsg(database)});
        }
        return {};
    }

    void add(Relation relation)
    {
        addVirtualTable(connection.get(), relations.emplace_back(std::move(relation)), session);
    }

    Session session;
    /// SQLite points to them, so they must not move.
    std::deque<Relation> relations;
    std::set<std::string> namesRead;
    int64_t stepsLeft = INT64_MAX;
    Connection connection = connect(":memory:");
};

Database::Database(const Source& source) : Database(source, relationsOf(source.document)) {}

Database::Database(const Source& source, std::vector<Relation> relations) : m_engine(new Engine{{source}})
{
    constexpr int kStepsBetweenChecks = 10000;
    sqlite3* const database = m_engine->connection.get();
    sqlite3_enable_load_extension(database, 0);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
    sqlite3_set_authorizer(database, authorise, &m_engine->namesRead);
    const auto mustStop = [](void* data) -> int {
        Engine& engine = *static_cast<Engine*>(data);
        return engine.session.source.progress.isCancelled() || (engine.stepsLeft -= kStepsBetweenChecks) < 0;
    };
    sqlite3_progress_handler(database, kStepsBetweenChecks, mustStop, m_engine.get());
    for (Relation& relation : relations)
        m_engine->add(std::move(relation));
    addFunctions(database, m_engine->session);
}

Database::~Database() = default;

tl::expected<void, QueryError> Database::run(const std::string& script, const ResultSink& sink,
                                             int64_t mostSteps)
{
    if (script.find('\0') != std::string::npos)
        return tl::unexpected(QueryError{"it holds a null byte; save it as UTF-8"});
    for (Relation& relation : callRelations(m_engine->session.source, script)) {
        if (std::ranges::count(m_engine->relations, relation.name, &Relation::name) == 0)
            m_engine->add(std::move(relation));
    }
    m_engine->stepsLeft = mostSteps;
    m_engine->namesRead.clear();
    // A statement can be checked only when the views before it exist, so they are made once for a trial.
    int64_t selectsLeft = 0;
    sqlite3_exec(m_engine->connection.get(), "begin", nullptr, nullptr, nullptr);
    auto trial = m_engine->forEachSelect(script, [&](sqlite3_stmt*) { return ++selectsLeft > 0; });
    sqlite3_exec(m_engine->connection.get(), "rollback", nullptr, nullptr, nullptr);
    if (!trial)
        return trial;
    return m_engine->forEachSelect(script, [&](sqlite3_stmt* statement) {
        return (--selectsLeft > 0 && !sink.wantsEveryResult) || stepThrough(statement, sink);
    });
}

std::vector<std::string> Database::tablesRead() const
{
    std::vector<std::string> names;
    for (const Relation& relation : m_engine->relations) {
        if (m_engine->namesRead.contains(foldedName(relation.name)))
            names.push_back(relation.name);
    }
    return names;
}

tl::expected<void, QueryError> runQuery(Document& document, const std::string& query, const ResultSink& sink,
                                        Progress& progress, int64_t mostSteps)
{
    return runQuery({document, progress}, query, sink, mostSteps);
}

tl::expected<void, QueryError> runQuery(const Source& source, const std::string& query,
                                        const ResultSink& sink, int64_t mostSteps)
{
    bool hasResult = false;
    ResultSink watched = sink;
    watched.columns = [&](const std::vector<Column>& columns) {
        hasResult = true;
        sink.columns(columns);
    };
    auto outcome = Database(source).run(query, watched, mostSteps);
    if (outcome && !hasResult)
        return tl::unexpected(QueryError{"the query has no SELECT"});
    return outcome;
}

std::vector<std::string> functionNames()
{
    return {"duration", "median", "percentile", "symbol", "task_state", "trace_end", "trace_start"};
}

} // namespace tracefin::sql
