#pragma once

#include "model/calls/call_tree.h"

namespace tracefin {

/// One row of the function table. For sampled stacks, `calls` counts the samples that hold the function.
struct FunctionStats {
    FunctionId function{};
    int64_t calls = 0;
    /// Of the outermost calls only, where it recurses.
    Duration total{};
    Duration self{};
    /// The calls that were recorded from entry to exit. Only they count for what follows.
    int64_t complete = 0;
    Duration sum{};
    Duration shortest = Duration::max();
    Duration longest = Duration::min();
    Timestamp longestStart;
    ThreadId longestThread{};
    /// The samples in which it was innermost.
    int64_t selfSamples = 0;

    Place slowest() const { return {{longestStart, longestStart + longest}, longestThread}; }
    void add(const FunctionStats& other);
};

/// Of the calls that start within the scope, each in its whole length; by name, the largest total first.
std::vector<FunctionStats> functionStats(std::shared_ptr<const Calls> calls, const CallQuery& query,
                                         const Progress& progress);

/// Visits the complete calls behind one row, or behind all.
void forEachCall(const Calls& calls, const CallQuery& query, std::optional<FunctionId> function,
                 const TableSource::SampleSink& visit);

} // namespace tracefin
