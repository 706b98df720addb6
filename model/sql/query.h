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
    /// Called once, before any row. The kinds are guessed from the names and the first row.
    std::function<void(const std::vector<Column>&)> columns;
    /// Returns whether it wants more.
    std::function<bool(TableRow&&)> row;
};

/// Runs one statement, which cannot change anything. It runs the plugins whose tables it reads. Throws
/// Cancelled, and whatever the sink throws. It is an error to take more than `mostSteps` of SQLite's machine.
tl::expected<void, QueryError> runQuery(Document& document, const std::string& query, const ResultSink& sink,
                                        Progress& progress, int64_t mostSteps = INT64_MAX);
/// The same, over only the events and the scope that `source` has.
tl::expected<void, QueryError> runQuery(const Source& source, const std::string& query,
                                        const ResultSink& sink, int64_t mostSteps = INT64_MAX);

/// Tracefin's own, for completion.
std::vector<std::string> functionNames();

} // namespace tracefin::sql
