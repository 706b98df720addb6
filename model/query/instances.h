#pragma once

// The way from a sum back to what was summed.

#include "model/document/document.h"

namespace tracefin {

/// The durations behind a column of a table, with what they are called. `samples` is empty if there are none.
TableSource::ColumnSamples samplesBehind(const TableSource& source, const std::string& column);
/// Of tables that tell the same from different events, the one with the most samples.
std::optional<TableSource> fullestTable(const Document& document, const std::vector<std::string>& names,
                                        const Progress& progress);

struct InstanceQuery {
    Scope scope;
    /// Unset for all rows.
    std::optional<TableRow> row;
    /// Only those of these lengths, as for one bar of a histogram.
    Duration shortest = Duration::min();
    Duration longest = Duration::max();
    /// Only those that start then.
    TimeRange starts;
    /// A length that the row shows, such as its median.
    std::optional<Duration> wanted;
    size_t limit = 10'000;
};

struct Instances {
    /// The longest first, then the earliest.
    std::vector<Sample> worst;
    /// Past the limit too.
    int64_t count = 0;
    Duration total{};
    /// The first one of the wanted length.
    std::optional<Sample> wanted;
};

Instances instancesOf(const TableSource::Sampler& samples, const InstanceQuery& query,
                      const Progress& progress);

/// For listing places: duration, time, task and CPU.
std::vector<Column> instanceColumns();
TableRow instanceRow(const Place& place, const ThreadTable& threads);

} // namespace tracefin
