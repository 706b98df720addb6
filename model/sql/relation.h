#pragma once

// The tables of a trace as SQL sees them. Nothing here knows SQLite.

#include "model/query/selection.h"

namespace tracefin::sql {

/// Valid until its cursor is asked again.
using Cell = std::variant<std::monostate, int64_t, double, std::string_view, Bytes>;

/// What a query asks of a table. A cursor may give more rows than these, as they are checked again.
struct Limits {
    enum class Order : uint8_t { Any, Forward, Backward };

    TimeRange range;
    /// Only a relation of events is given more than one of each.
    std::optional<std::set<int64_t>> cpus;
    std::optional<std::set<int64_t>> pids;
    std::optional<std::set<std::string>> events;
    Order order = Order::Forward;
};

class Cursor {
public:
    virtual ~Cursor() = default;

    /// Goes to before the first row. A join does so once for each row of the outer table.
    virtual void seek(const Limits& limits) = 0;
    virtual bool next() = 0;
    virtual Cell cell(size_t column) = 0;
    virtual int64_t rowId() const = 0;
};

/// What the relations of one query read from.
struct Source {
    Document& document;
    Progress& progress;
    /// Only these events, unless it is null; and only this scope of every other table.
    std::shared_ptr<const Selection> selection;
    Scope scope;
};

struct Relation {
    /// Which limit a condition on the column becomes.
    enum class Role : uint8_t { None, Time, Cpu, Pid, Event };
    struct Column {
        std::string name;
        /// "INTEGER", "TEXT", or empty if that varies.
        std::string_view type;
        Role role = Role::None;
        /// Then `select *` leaves it out.
        bool isHidden = false;
    };

    std::string name;
    /// What one row is.
    std::string description;
    /// Of events; 0 for a type that the file describes but does not have.
    std::optional<int64_t> rowCount;
    /// Most types are never asked for, so their fields are not parsed until they are.
    std::function<std::vector<Column>()> columns;
    std::function<std::unique_ptr<Cursor>(const Source&)> open;

    /// Those of events also keep to Limits::order.
    bool isOfEvents() const { return rowCount.has_value(); }
};

/// The events of one type, or all of them if `type` is null.
Relation eventRelation(const Trace& trace, const EventType* type);
/// Rows that are computed when they are asked for. `fill` may give nothing.
Relation tableRelation(const TableInfo& table, std::function<std::optional<TableSource>(const Source&)> fill);

/// Every table of a document, each with a name of its own.
std::vector<Relation> relationsOf(const Document& document);
/// Those that the query names as "FUNCTION()". A program has too many functions to offer them all.
std::vector<Relation> callRelations(const Source& source, const std::string& query);

/// An unsigned number keeps its bits. A list becomes JSON. `text` holds what the cell points to.
Cell cellOf(const Value& value, std::string& text);
/// Any such quote within the text is doubled.
std::string inQuotes(std::string_view text, char quote);
/// In double quotes.
std::string quotedName(std::string_view name);
/// SQL ignores the case of names.
std::string foldedName(std::string_view name);

} // namespace tracefin::sql
