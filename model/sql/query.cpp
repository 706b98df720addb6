#include "model/sql/query.h"

#include "model/base/text.h"
#include "model/sql/connection.h"

#include <fmt/format.h>

namespace tracefin::sql {
namespace {

constexpr const char* kReadOnly = "a query can only read";

/// These two can reach beyond the connection even in a statement that counts as read-only.
int authorise(void* /*data*/, int action, const char* name, const char* /*argument*/,
              const char* /*database*/, const char* /*view*/)
{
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
        const Column::Kind kind = type == SQLITE_TEXT || type == SQLITE_BLOB ? Column::Text
                                  : isTime                                   ? Column::Time
                                  : name.ends_with("_ns")                    ? Column::Length
                                                                             : Column::Id;
        // The keys of a JSON object have to differ.
        if (const int count = ++uses[name]; count > 1)
            name += fmt::format(":{}", count);
        columns.push_back({name, name, kind});
    }
    return columns;
}

/// Adds a guess at what was meant to SQLite's "no such table" and "no such column".
QueryError errorOf(sqlite3* connection, const std::vector<Relation>& relations, const std::string& query)
{
    QueryError error{sqlite3_errcode(connection) == SQLITE_AUTH ? kReadOnly : sqlite3_errmsg(connection)};
    if (const int offset = sqlite3_error_offset(connection); offset >= 0)
        error.position = offset;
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

bool hasAnotherStatement(sqlite3* connection, const char* rest)
{
    for (sqlite3_stmt* another = nullptr; *rest;) {
        if (sqlite3_prepare_v2(connection, rest, -1, &another, &rest) != SQLITE_OK || another) {
            sqlite3_finalize(another);
            return true;
        }
    }
    return false;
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

tl::expected<void, QueryError> runQuery(Document& document, const std::string& query, const ResultSink& sink,
                                        Progress& progress, int64_t mostSteps)
{
    return runQuery({document, progress}, query, sink, mostSteps);
}

tl::expected<void, QueryError> runQuery(const Source& source, const std::string& query,
                                        const ResultSink& sink, int64_t mostSteps)
{
    constexpr int kStepsBetweenChecks = 10000;
    const Progress& progress = source.progress;
    std::vector<Relation> relations = relationsOf(source.document);
    std::ranges::move(callRelations(source, query), std::back_inserter(relations));
    Session session{source};
    const Connection connection = connect(":memory:");
    sqlite3* const database = connection.get();
    sqlite3_enable_load_extension(database, 0);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
    sqlite3_set_authorizer(database, authorise, nullptr);
    auto mustStop = [&] { return progress.isCancelled() || (mostSteps -= kStepsBetweenChecks) < 0; };
    sqlite3_progress_handler(
        database, kStepsBetweenChecks,
        [](void* data) -> int { return (*static_cast<decltype(mustStop)*>(data))(); }, &mustStop);
    addVirtualTables(database, relations, session);
    addFunctions(database, session);

    sqlite3_stmt* prepared = nullptr;
    const char* rest = nullptr;
    const int status = sqlite3_prepare_v2(database, query.c_str(), -1, &prepared, &rest);
    const Statement statement(prepared, sqlite3_finalize);
    if (status != SQLITE_OK)
        return tl::unexpected(errorOf(database, relations, query));
    if (!statement)
        return tl::unexpected(QueryError{"the query is empty"});
    if (!sqlite3_stmt_readonly(prepared) || sqlite3_column_count(prepared) == 0)
        return tl::unexpected(QueryError{kReadOnly});
    if (hasAnotherStatement(database, rest))
        return tl::unexpected(QueryError{
            "give one statement at a time; WITH names the steps of a longer query", rest - query.c_str()});

    if (stepThrough(prepared, sink))
        return {};
    progress.check();
    if (session.failure)
        std::rethrow_exception(session.failure);
    return tl::unexpected(
        QueryError{mostSteps < 0 ? "the query takes too many steps" : sqlite3_errmsg(database)});
}

std::vector<std::string> functionNames()
{
    return {"duration", "median", "percentile", "symbol", "task_state", "trace_end", "trace_start"};
}

} // namespace tracefin::sql
