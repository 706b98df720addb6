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

    static Distribution of(const TableSource& source, const Scope& scope, const TableRow* row,
                           TimeRange range, const Progress& progress);
};

} // namespace tracefin
