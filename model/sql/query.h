#pragma once

#include "model/sql/relation.h"

namespace tracefin::sql {

/// The query is at fault, not the trace.
struct QueryError {
    std::string message;
    /// In bytes, where that is known.
    std::optional<size_t> position;
};

struct ResultSink {
    /// Called before the rows of a result. The kinds are guessed from the names and the first row.
    std::function<void(const std::vector<Column>&)> columns;
    /// Returns whether it wants more.
    std::function<bool(TableRow&&)> row;
    /// Otherwise it gets only that of a script's last SELECT.
    bool wantsEveryResult = false;
};

/// Some tables, and the views that scripts have made of them. Nothing else can be changed.
class Database {
public:
    /// With the tables of the trace.
    explicit Database(const Source& source);
    Database(const Source& source, std::vector<Relation> relations);
    ~Database();

    /// Runs statements that select, or that create or drop a view. All are checked before the first one runs.
    /// It runs the plugins whose tables it reads. Throws Cancelled, and whatever the sink throws. It is an
    /// error to take more than `mostSteps` of SQLite's machine.
    tl::expected<void, QueryError> run(const std::string& script, const ResultSink& sink,
                                       int64_t mostSteps = INT64_MAX);
    /// The names of the tables that the last script has read, through views too.
    std::vector<std::string> tablesRead() const;

private:
    struct Engine;

    std::unique_ptr<Engine> m_engine;
};

/// Runs a script in a database of its own, so it is an error to select nothing.
tl::expected<void, QueryError> runQuery(Document& document, const std::string& query, const ResultSink& sink,
                                        Progress& progress, int64_t mostSteps = INT64_MAX);
/// The same, over only the events and the scope that `source` has.
tl::expected<void, QueryError> runQuery(const Source& source, const std::string& query,
                                        const ResultSink& sink, int64_t mostSteps = INT64_MAX);

/// Tracefin's own, for completion.
std::vector<std::string> functionNames();

} // namespace tracefin::sql
