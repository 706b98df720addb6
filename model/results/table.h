#pragma once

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

    /// For scripts: "max_ns".
    std::string name;
    /// For the window: "Maximum".
    std::string title;
    Kind kind = Count;
};

struct TableInfo {
    std::string name;
    /// The title of its tab in the window; it has none if this is empty.
    std::string title;
    /// What one row is.
    std::string description;
    std::vector<Column> columns;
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

    std::function<void(const Scope&, const RowSink&)> rows;
    /// Optional: the durations behind one row, or behind all if that is null. The window charts them.
    std::function<void(const Scope&, const TableRow*, const SampleSink&)> samples;
};

} // namespace tracefin
