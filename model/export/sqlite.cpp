// Stores the tables that SQL has, so that any SQLite client can ask the same questions.

#include "model/export/job.h"
#include "model/sql/connection.h"

#include <fmt/core.h>

namespace tracefin::exporting {
namespace {

using namespace sql;

constexpr int kSchemaVersion = 1;

class DatabaseWriter {
public:
    explicit DatabaseWriter(const std::string& path) : m_connection(connect(path))
    {
        execute(fmt::format("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = {};"
                            "ATTACH ':memory:' AS hidden; CREATE TABLE hidden.schema AS SELECT * FROM "
                            "main.sqlite_schema; BEGIN",
                            kSchemaVersion));
    }

    void finish()
    {
        hideFinishedTables();
        execute("PRAGMA writable_schema = ON; INSERT INTO main.sqlite_schema SELECT * FROM hidden.schema; "
                "COMMIT");
    }

    void copy(const Relation& relation, const Source& source)
    {
        std::vector<Relation::Column> columns;
        std::vector<size_t> places;
        std::string marks;
        for (size_t place = 0; const Relation::Column& column : relation.columns()) {
            if (!column.isHidden) {
                columns.push_back(column);
                places.push_back(place);
                marks += marks.empty() ? "?" : ", ?";
            }
            ++place;
        }
        constexpr size_t kMostVisibleTables = 128;
        if (++m_tableCount % kMostVisibleTables == 0)
            hideFinishedTables();
        execute("CREATE TABLE main." + quotedName(relation.name) + declarationOf(columns));
        sqlite3_stmt* prepared = nullptr;
        check(sqlite3_prepare_v2(
            m_connection.get(),
            fmt::format("INSERT INTO main.{} VALUES ({})", quotedName(relation.name), marks).c_str(), -1,
            &prepared, nullptr));
        const Statement insert(prepared, sqlite3_finalize);

        const auto cursor = relation.open(source);
        for (cursor->seek({}); cursor->next();) {
            for (int parameter = 1; const size_t place : places)
                bind(prepared, parameter++, cursor->cell(place));
            sqlite3_step(prepared);
            check(sqlite3_reset(prepared));
        }
    }

private:
    void execute(const std::string& statements)
    {
        check(sqlite3_exec(m_connection.get(), statements.c_str(), nullptr, nullptr, nullptr));
    }

    /// CREATE TABLE takes time for each table that exists, and a trace may have thousands of types of event.
    /// So the schema's rows wait in memory until the end. The tables' pages stay where they are.
    void hideFinishedTables()
    {
        execute("PRAGMA writable_schema = ON; INSERT INTO hidden.schema SELECT * FROM main.sqlite_schema;"
                "DELETE FROM main.sqlite_schema; PRAGMA writable_schema = RESET");
    }

    void check(int status) const
    {
        if (status == SQLITE_FULL || status == SQLITE_IOERR)
            failInTemporaryFolder(sqlite3_errstr(status));
        if (status != SQLITE_OK)
            throw Failure(fmt::format("SQLite says: {}.", sqlite3_errmsg(m_connection.get())));
    }

    static void bind(sqlite3_stmt* statement, int parameter, const Cell& cell)
    {
        if (const auto* number = std::get_if<int64_t>(&cell))
            sqlite3_bind_int64(statement, parameter, *number);
        else if (const auto* real = std::get_if<double>(&cell))
            sqlite3_bind_double(statement, parameter, *real);
        else if (const auto* text = std::get_if<std::string_view>(&cell))
            sqlite3_bind_text(statement, parameter, text->empty() ? "" : &text->front(),
                              static_cast<int>(text->size()), SQLITE_TRANSIENT);
        else if (const auto* bytes = std::get_if<Bytes>(&cell); bytes && !bytes->empty())
            sqlite3_bind_blob(statement, parameter, bytes->data(), static_cast<int>(bytes->size()),
                              SQLITE_TRANSIENT);
        else
            sqlite3_bind_null(statement, parameter);
    }

    Connection m_connection;
    size_t m_tableCount = 0;
};

} // namespace

void writeSqlite(Job& job)
{
    // SQLite wants a file by name, which the job's may not have: it can be a pipe.
    std::optional<ScratchFile> scratch;
    if (const auto made = attempt("", [&] { scratch.emplace(temporaryFolder(), 0600); }); !made)
        failInTemporaryFolder(made.error().substr(made.error().rfind(": ") + 2));
    {
        DatabaseWriter writer(scratch->path());
        for (const Relation& relation : relationsOf(job.document)) {
            if (relation.rowCount != 0)
                writer.copy(relation, job);
        }
        writer.finish();
    }
    job.copy(scratch->file());
}

} // namespace tracefin::exporting
