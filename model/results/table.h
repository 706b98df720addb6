#pragma once

// Tables, as a plugin declares and computes them.
//
// TableInfo is known before any trace is open, and says all that other code may assume: the columns, what
// each means, and what one row is. `tracefin table`, SQL, the tabs and Compare go by that, never by a table's
// name. TableSource computes the rows anew for each Scope, so nothing is stored and a selected range changes
// the statistics.

#include "model/base/progress.h"
#include "model/results/lane.h"

#include <set>

namespace tracefin {

/// The part of a trace that a table or a list of findings is asked about.
struct Scope {
    TimeRange range;
    std::optional<std::set<Cpu>> cpus;
    std::optional<std::set<ThreadId>> threads;
    /// The user's own limits: a longer delay of such a thread is a finding, however usual it is.
    std::map<ThreadId, Duration> limits;
    /// A filter, or empty. Each event that it matches begins a cycle of its task.
    std::string cycleEvents;

    bool has(Cpu cpu) const { return !cpus || cpus->contains(cpu); }
    bool has(ThreadId thread) const { return !threads || threads->contains(thread); }
    /// Whether something that starts at `place` belongs to it.
    bool has(const Place& place) const
    {
        return range.contains(place.range.start) && (!cpus || (place.cpu && has(*place.cpu))) &&
               (!threads || (place.thread && has(*place.thread)));
    }
    bool operator==(const Scope&) const = default;
};

struct Column {
    /// Times and durations are integer nanoseconds.
    enum Kind : uint8_t { Count, Id, Real, Text, Time, Length };
    /// What the column says of its row.
    enum class Role : uint8_t {
        None,
        /// When it starts, and how long it lasts.
        Time,
        Duration,
        /// Whose it is, and where.
        Pid,
        Cpu,
        /// What it is called. Rows may be grouped by this.
        Key,
        /// A number that may be added up or ranked.
        Measure,
        /// Text that is bytes in hex. The window spaces them.
        Bytes,
    };

    /// What the usual names stand for. A column of any other name states its role.
    static Role usualRole(std::string_view name, Kind kind);

    /// For scripts: "max_ns".
    std::string name;
    /// For the window: "Maximum".
    std::string title;
    Kind kind = Count;
    Role role = usualRole(name, kind);
};

/// How the rows of two runs are matched and measured. All but the measures' own names are those of columns.
struct TableComparison {
    struct Measure {
        std::string name;
        std::string column;
        /// Of rows with equal keys, the largest counts rather than the sum.
        bool isMaximum = false;
    };

    /// Not pids or numbers, which differ between runs.
    std::vector<std::string> keys;
    /// Each row counts as one if this is empty.
    std::string count;
    /// Durations.
    std::vector<Measure> measures;
};

struct TableInfo {
    /// It says which conditions of a query may narrow the Scope without changing the answer.
    enum class RowKind : uint8_t {
        /// Its values depend on the scope, as statistics do.
        Summary,
        /// Something that happened. The scope's time range only picks among such rows.
        Occurrence,
        /// The same, and the scope's threads and CPUs pick by the columns of the roles Pid and Cpu.
        ThreadOccurrence,
    };
    static constexpr int kUsualTabOrder = 20;
    /// For plain counts, which come after the tabs that answer questions.
    static constexpr int kLateTabOrder = 60;

    std::string name;
    /// The title of its tab in the window; it has none if this is empty.
    std::string title;
    /// What one row is.
    std::string description;
    std::vector<Column> columns;
    RowKind rowKind = !columns.empty() && columns.front().role == Column::Role::Time ? RowKind::Occurrence
                                                                                     : RowKind::Summary;
    /// Lower ones come first, as tabs and in a comparison.
    int tabOrder = kUsualTabOrder;
    /// Unset if two runs are not compared by this table.
    std::optional<TableComparison> comparison;
    /// A table of Tracefin's that release 1 did not have. A user's table or an event type keeps that name.
    bool givesWay = false;
};

struct TableRow {
    std::vector<Value> cells;
    /// Where a click on the row goes. For a row of statistics, that is its maximum.
    std::optional<Place> place;
};

/// One of the durations that a row of statistics is made from.
struct Sample {
    TimeRange range;
    std::optional<ThreadId> thread;
    std::optional<Cpu> cpu;
};

/// Computes a table when asked, on any thread.
struct TableSource {
    /// The sink may throw to stop the scan.
    using RowSink = std::function<void(TableRow&&)>;
    using SampleSink = std::function<void(const Sample&)>;
    using Sampler = std::function<void(const Scope&, const TableRow*, const SampleSink&)>;

    /// Columns that are made from other durations than the rest of their row.
    struct ColumnSamples {
        std::vector<std::string> columns;
        std::string noun;
        Sampler samples;
    };

    std::function<void(const Scope&, const RowSink&)> rows;
    /// Optional: the durations behind one row, or behind all if that is null. The window charts and lists
    /// them.
    Sampler samples;
    /// What those are, in the plural.
    std::string sampleNoun = "durations";
    std::vector<ColumnSamples> columnSamples;
};

} // namespace tracefin
