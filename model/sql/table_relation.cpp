#include "model/sql/relation.h"

#include <condition_variable>
#include <numeric>
#include <thread>

namespace tracefin::sql {
namespace {

using Role = Relation::Role;
using Rows = std::vector<std::vector<Value>>;

/// A plugin pushes its rows and SQL pulls them. So the plugin runs on a thread of its own, a batch ahead.
class RowStream {
public:
    RowStream(const TableSource& source, const Scope& scope, const Progress& progress)
        : m_thread([this, &source, scope, &progress](const std::stop_token& stop) {
              produce(source, scope, progress, stop);
          })
    {
    }

    /// Empty at the end.
    Rows take()
    {
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, [this] { return !m_ready.empty() || m_isDone; });
        if (m_failure)
            std::rethrow_exception(m_failure);
        m_changed.notify_all();
        return std::exchange(m_ready, {});
    }

private:
    void produce(const TableSource& source, const Scope& scope, const Progress& progress,
                 const std::stop_token& stop)
    {
        constexpr size_t kBatchSize = 2048;
        Rows batch;
        const auto hand = [&] {
            progress.check();
            std::unique_lock lock(m_mutex);
            if (!m_changed.wait(lock, stop, [this] { return m_ready.empty(); }))
                throw Cancelled{};
            m_ready = std::exchange(batch, {});
            m_changed.notify_all();
        };
        std::exception_ptr failure;
        try {
            source.rows(scope, [&](TableRow&& row) {
                batch.push_back(std::move(row.cells));
                if (batch.size() == kBatchSize)
                    hand();
            });
            hand();
        } catch (...) {
            failure = std::current_exception();
        }
        const std::scoped_lock lock(m_mutex);
        m_failure = failure;
        m_isDone = true;
        m_changed.notify_all();
    }

    std::mutex m_mutex;
    std::condition_variable_any m_changed;
    Rows m_ready;
    std::exception_ptr m_failure;
    bool m_isDone = false;
    std::jthread m_thread;
};

std::vector<Relation::Column> columnsOf(const TableInfo& table)
{
    std::vector<Relation::Column> columns;
    for (const Column& column : table.columns) {
        const Role role = column.role == Column::Role::Time  ? Role::Time
                          : column.role == Column::Role::Pid ? Role::Pid
                          : column.role == Column::Role::Cpu ? Role::Cpu
                                                             : Role::None;
        columns.push_back({column.name,
                           column.kind == Column::Text   ? "TEXT"
                           : column.kind == Column::Real ? "NUMERIC"
                                                         : "INTEGER",
                           role});
    }
    return columns;
}

/// Streams the rows the first time. If it is asked again, it is the inner table of a join; then it keeps them
/// all, with an index, rather than computing them for every outer row.
class TableCursor final : public Cursor {
public:
    TableCursor(const Source& source, TableInfo table, std::optional<TableSource> rows)
        : m_source(source),
          m_table(std::move(table)),
          m_columns(columnsOf(m_table)),
          m_rowSource(std::move(rows))
    {
    }

    void seek(const Limits& limits) override
    {
        m_stream.reset();
        m_next = 0;
        if (!m_rowSource)
            return;
        if (m_seeks++ == 0) {
            m_stream.emplace(*m_rowSource, scopeOf(limits), m_source.progress);
            return;
        }
        if (m_seeks == 2)
            keepAll();
        lookUp(limits);
    }

    bool next() override
    {
        if (m_stream && m_next == m_rows.size()) {
            m_rows = m_stream->take();
            m_next = 0;
        }
        if (m_next == (m_stream ? m_rows.size() : m_found.size()))
            return false;
        m_row = &m_rows[m_stream ? m_next : m_found[m_next]];
        ++m_next;

        return true;
    }

    Cell cell(size_t column) override
    {
        return column < m_row->size() ? cellOf((*m_row)[column], m_text) : Cell();
    }

    /// SQLite asks only to drop the rows that an earlier side of an OR has found. Equal rows fare alike in
    /// that.
    int64_t rowId() const override
    {
        std::string content;
        for (const Value& cell : *m_row)
            content += toText(cell) + '\0';
        return static_cast<int64_t>(std::hash<std::string>()(content));
    }

private:
    Scope scopeOf(const Limits& limits) const
    {
        Scope scope = m_source.scope;
        const bool isOfThreads = m_table.rowKind == TableInfo::RowKind::ThreadOccurrence;
        if (m_table.rowKind != TableInfo::RowKind::Summary)
            scope.range = scope.range.clippedTo(limits.range);
        if (isOfThreads && limits.cpus && !scope.cpus)
            scope.cpus = {{static_cast<Cpu>(*limits.cpus->begin())}};
        if (isOfThreads && limits.pids && !scope.threads) {
            const auto& threads =
                m_source.document.threads().withPid(static_cast<Pid>(*limits.pids->begin()));
            scope.threads.emplace(threads.begin(), threads.end());
        }
        return scope;
    }

    void keepAll()
    {
        m_rows.clear();
        m_rowSource->rows(m_source.scope, [this](TableRow&& row) {
            m_source.progress.check();
            m_rows.push_back(std::move(row.cells));
        });
    }

    void lookUp(const Limits& limits)
    {
        const auto columnOf = [this](Role role) {
            return static_cast<size_t>(std::ranges::find(m_columns, role, &Relation::Column::role) -
                                       m_columns.begin());
        };
        const Role role = limits.pids ? Role::Pid : limits.cpus ? Role::Cpu : Role::None;
        const auto keyOf = [this, first = role == Role::None ? SIZE_MAX : columnOf(role),
                            second = columnOf(Role::Time)](uint32_t row) {
            const auto number = [&](size_t column) {
                const auto* found =
                    column < m_rows[row].size() ? std::get_if<int64_t>(&m_rows[row][column]) : nullptr;
                return found ? *found : 0;
            };
            return std::pair(number(first), number(second));
        };
        std::vector<uint32_t>& index = m_indices[role];
        if (index.empty()) {
            index.resize(m_rows.size());
            std::iota(index.begin(), index.end(), 0);
            std::ranges::stable_sort(index, {}, keyOf);
        }
        const int64_t owner = limits.pids ? *limits.pids->begin() : limits.cpus ? *limits.cpus->begin() : 0;
        m_found = {std::ranges::lower_bound(index, std::pair(owner, nanos(limits.range.start)), {}, keyOf),
                   std::ranges::lower_bound(index, std::pair(owner, nanos(limits.range.end)), {}, keyOf)};
    }

    const Source& m_source;
    TableInfo m_table;
    std::vector<Relation::Column> m_columns;
    std::optional<TableSource> m_rowSource;
    int64_t m_seeks = 0;

    /// The batch at hand, or all.
    Rows m_rows;
    std::map<Role, std::vector<uint32_t>> m_indices;
    std::span<const uint32_t> m_found;
    size_t m_next = 0;
    const std::vector<Value>* m_row = nullptr;
    std::string m_text;
    std::optional<RowStream> m_stream;
};

} // namespace

Relation tableRelation(const TableInfo& table, std::function<std::optional<TableSource>(const Source&)> fill)
{
    return {.name = table.name,
            .description = table.description,
            .columns = [table] { return columnsOf(table); },
            .open =
                [table, fill = std::move(fill)](const Source& source) {
                    return std::make_unique<TableCursor>(source, table, fill(source));
                }};
}

} // namespace tracefin::sql
