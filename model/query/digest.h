#pragma once

// What there is to say of a trace, or of a range in it, before anything is selected.

#include "model/document/document.h"

namespace tracefin {

struct Digest {
    struct Delay {
        ThreadLoad task;
        /// The longest that the task was held up; unset if it never was.
        std::optional<Explanation> worst;
    };

    /// The kinds of event, the most frequent first: "sched, irq, timer".
    std::string recorded;
    /// Of the scope.
    Duration length{};
    std::vector<ThreadLoad> busiest;
    /// The longest delay first. The kernel's helpers for each CPU are left out.
    std::vector<Delay> realTime;
    /// How many more there are.
    size_t moreRealTime = 0;
};

Digest digestOf(const Document& document, const Scope& scope, const Progress& progress);

struct CounterStatistics {
    double minimum = 0;
    /// Each value counts for as long as it held.
    double mean = 0;
    double maximum = 0;
};
/// Unset if the counter has no value within the range.
std::optional<CounterStatistics> statisticsOf(const CounterSeries& series, TimeRange range);

} // namespace tracefin
