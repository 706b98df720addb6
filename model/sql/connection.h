#pragma once

// The little of SQLite that the SQL engine and the exporter share.

#include "model/sql/relation.h"

#include <sqlite3.h>

namespace tracefin::sql {

using Connection = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;
using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

/// Throws Failure.
Connection connect(const std::string& path);
/// "(a INTEGER, b TEXT HIDDEN)"
std::string declarationOf(const std::vector<Relation::Column>& columns);

/// What the tables and functions of one query share.
struct Session {
    Source source;
    /// C++ exceptions cannot pass through SQLite, so one waits here until that has returned.
    std::exception_ptr failure;
};

/// The relation and the session must outlive the connection.
void addVirtualTable(sqlite3* connection, const Relation& relation, Session& session);
void addFunctions(sqlite3* connection, Session& session);

} // namespace tracefin::sql
