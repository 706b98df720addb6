// Offers relations to SQLite, and turns the conditions of a query into Limits.

#include "model/sql/connection.h"

namespace tracefin::sql {
namespace {

using Role = Relation::Role;

struct Offer {
    const Relation& relation;
    Session& session;
};

struct VirtualTable : sqlite3_vtab {
    const Offer* offer = nullptr;
    std::vector<Relation::Column> columns;
};

struct VirtualCursor : sqlite3_vtab_cursor {
    std::unique_ptr<Cursor> rows;
    bool hasRow = false;

    const Offer& offer() const { return *static_cast<VirtualTable*>(pVtab)->offer; }
};

template <typename Work>
int guarded(const Offer& offer, const Work& work)
{
    try {
        work();
        return SQLITE_OK;
    } catch (...) {
        offer.session.failure = std::current_exception();
        return SQLITE_ERROR;
    }
}

int connectTable(sqlite3* connection, void* data, int /*count*/, const char* const* /*arguments*/,
                 sqlite3_vtab** made, char** /*error*/)
{
    auto table = std::make_unique<VirtualTable>();
    table->offer = static_cast<const Offer*>(data);
    table->columns = table->offer->relation.columns();
    const int status =
        sqlite3_declare_vtab(connection, ("CREATE TABLE x" + declarationOf(table->columns)).c_str());
    *made = status == SQLITE_OK ? table.release() : nullptr;
    return status;
}

/// A plan is a letter for each condition that it takes. A capital stands for a whole list of values.
char letterOf(Role role, int operation)
{
    const bool isEqual = operation == SQLITE_INDEX_CONSTRAINT_EQ;
    if (role != Role::Time)
        return !isEqual              ? '\0'
               : role == Role::Cpu   ? 'c'
               : role == Role::Pid   ? 'p'
               : role == Role::Event ? 'e'
                                     : '\0';
    return isEqual                                                                              ? '='
           : operation == SQLITE_INDEX_CONSTRAINT_GE || operation == SQLITE_INDEX_CONSTRAINT_GT ? '>'
           : operation == SQLITE_INDEX_CONSTRAINT_LE || operation == SQLITE_INDEX_CONSTRAINT_LT ? '<'
                                                                                                : '\0';
}

int choosePlan(sqlite3_vtab* base, sqlite3_index_info* info)
{
    const auto& table = *static_cast<VirtualTable*>(base);
    const auto roleOf = [&](int column) {
        return column < 0 ? Role::None : table.columns[static_cast<size_t>(column)].role;
    };
    const Relation& relation = table.offer->relation;
    // A guess that leads SQLite to put small tables outside, and to look the large ones up by time.
    double rows = static_cast<double>(relation.rowCount.value_or(1000));
    std::string plan;
    for (int index = 0; index < info->nConstraint; ++index) {
        const auto& constraint = info->aConstraint[index];
        const char letter = letterOf(roleOf(constraint.iColumn), constraint.op);
        if (!constraint.usable || !letter ||
            sqlite3_stricmp(sqlite3_vtab_collation(info, index), "BINARY") != 0)
            continue;
        // SQLite would scan once for each value of an IN, and events would no longer come in time order.
        const bool takesList = relation.isOfEvents() && roleOf(constraint.iColumn) != Role::Time &&
                               sqlite3_vtab_in(info, index, 1);
        plan += takesList ? static_cast<char>(std::toupper(letter)) : letter;
        info->aConstraintUsage[index].argvIndex = static_cast<int>(plan.size());
        rows /= letter == '=' ? 1e6 : letter == '<' || letter == '>' ? 30 : letter == 'c' ? 4 : 10;
    }

    auto order = info->colUsed == 0 ? Limits::Order::Any : Limits::Order::Forward;
    if (relation.isOfEvents() && info->nOrderBy == 1 && roleOf(info->aOrderBy[0].iColumn) == Role::Time) {
        order = info->aOrderBy[0].desc ? Limits::Order::Backward : Limits::Order::Forward;
        info->orderByConsumed = 1;
    }
    info->idxNum = raw(order);
    info->idxStr = sqlite3_mprintf("%s", plan.c_str());
    info->needToFreeIdxStr = 1;
    info->estimatedCost = rows + 10;
    info->estimatedRows = static_cast<sqlite3_int64>(rows) + 1;
    return SQLITE_OK;
}

/// SQLite checks each condition again, so a limit may be wider than it, and an odd value sets none.
void narrow(Limits& limits, char letter, sqlite3_value* value)
{
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        limits.range = {kMaxTime, kMaxTime};
    if (letter == 'e' && type == SQLITE_TEXT)
        limits.events = std::set<std::string>{reinterpret_cast<const char*>(sqlite3_value_text(value))};
    if (letter == 'e' || (type != SQLITE_INTEGER && type != SQLITE_FLOAT))
        return;
    const int64_t number = sqlite3_value_int64(value);
    const Timestamp time = std::clamp(timestamp(number), kMinTime, kMaxTime - 1ns);
    if (letter == 'c' || letter == 'p')
        (letter == 'c' ? limits.cpus : limits.pids) = std::set{number};
    else
        limits.range =
            limits.range.clippedTo({letter == '<' ? kMinTime : time, letter == '>' ? kMaxTime : time + 1ns});
}

void narrowToList(Limits& limits, char letter, sqlite3_value* list)
{
    std::set<int64_t> numbers;
    std::set<std::string> names;
    sqlite3_value* value = nullptr;
    for (sqlite3_vtab_in_first(list, &value); value; sqlite3_vtab_in_next(list, &value)) {
        if (sqlite3_value_type(value) != (letter == 'E' ? SQLITE_TEXT : SQLITE_INTEGER))
            return;
        if (letter == 'E')
            names.insert(reinterpret_cast<const char*>(sqlite3_value_text(value)));
        else
            numbers.insert(sqlite3_value_int64(value));
    }
    if (letter == 'E')
        limits.events = std::move(names);
    else
        (letter == 'C' ? limits.cpus : limits.pids) = std::move(numbers);
}

int advance(sqlite3_vtab_cursor* base)
{
    auto& cursor = *static_cast<VirtualCursor*>(base);

    return guarded(cursor.offer(), [&] { cursor.hasRow = cursor.rows->next(); });
}

int startScan(sqlite3_vtab_cursor* base, int order, const char* plan, int count, sqlite3_value** values)
{
    auto& cursor = *static_cast<VirtualCursor*>(base);
    return guarded(cursor.offer(), [&] {
        Limits limits{.order = static_cast<Limits::Order>(order)};
        for (int index = 0; index < count; ++index)
            (std::isupper(plan[index]) ? narrowToList : narrow)(limits, plan[index], values[index]);
        if (!cursor.rows)
            cursor.rows = cursor.offer().relation.open(cursor.offer().session.source);
        cursor.rows->seek(limits);
        cursor.hasRow = cursor.rows->next();
    });
}

int giveCell(sqlite3_vtab_cursor* base, sqlite3_context* context, int column)
{
    auto& cursor = *static_cast<VirtualCursor*>(base);
    return guarded(cursor.offer(), [&] {
        const Cell cell = cursor.rows->cell(static_cast<size_t>(column));
        if (const auto* number = std::get_if<int64_t>(&cell))
            sqlite3_result_int64(context, *number);
        else if (const auto* real = std::get_if<double>(&cell))
            sqlite3_result_double(context, *real);
        else if (const auto* text = std::get_if<std::string_view>(&cell))
            sqlite3_result_text(context, text->empty() ? "" : &text->front(), static_cast<int>(text->size()),
                                SQLITE_TRANSIENT);
        else if (const auto* bytes = std::get_if<Bytes>(&cell); bytes && !bytes->empty())
            sqlite3_result_blob(context, bytes->data(), static_cast<int>(bytes->size()), SQLITE_TRANSIENT);
    });
}

// Without xCreate, a module is a table of its own name, which costs nothing until it is used.
const sqlite3_module kModule{
    .xConnect = connectTable,
    .xBestIndex = choosePlan,
    .xDisconnect =
        [](sqlite3_vtab* table) {
            delete static_cast<VirtualTable*>(table);
            return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab*, sqlite3_vtab_cursor** made) {
            *made = new VirtualCursor();
            return SQLITE_OK;
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
            delete static_cast<VirtualCursor*>(cursor);
            return SQLITE_OK;
        },
    .xFilter = startScan,
    .xNext = advance,
    .xEof = [](sqlite3_vtab_cursor* cursor) -> int { return !static_cast<VirtualCursor*>(cursor)->hasRow; },
    .xColumn = giveCell,
    .xRowid =
        [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
            *id = static_cast<VirtualCursor*>(cursor)->rows->rowId();
            return SQLITE_OK;
        },
};

} // namespace

void addVirtualTable(sqlite3* connection, const Relation& relation, Session& session)
{
    sqlite3_create_module_v2(connection, relation.name.c_str(), &kModule, new Offer{relation, session},
                             [](void* offer) { delete static_cast<Offer*>(offer); });
}

} // namespace tracefin::sql
