#pragma once

#include "model/results/table.h"

namespace tracefin {

/// Durations, binned twice for charts: by length, and by time. Each bin keeps its longest, to go to.
struct Distribution {
    struct Bin {
        int64_t count = 0;
        Sample longest;
    };
    static constexpr int kBinsPerDecade = 5;

    /// On a logarithmic scale from 1 ns.
    std::vector<Bin> byLength;
    std::vector<Bin> byTime;
    TimeRange range;

    void addByLength(const Sample& sample);
    /// The shortest and the longest duration that fall into a bin of `byLength`.
    static std::pair<Duration, Duration> lengthsIn(size_t bin);
    /// The times that fall into a bin of `byTime`.
    TimeRange timesIn(size_t bin) const;

    static Distribution of(const TableSource::Sampler& samples, const Scope& scope, const TableRow* row,
                           TimeRange range, const Progress& progress);
};

} // namespace tracefin
