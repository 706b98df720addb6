#pragma once

#include "model/base/ids.h"
#include "model/results/span_list.h"

namespace tracefin {

enum class FunctionId : uint32_t;

/// One row of the function table. For sampled stacks, `calls` counts the samples that hold the function.
struct FunctionStats {
    FunctionId function{};
    ThreadId longestThread{};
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
    /// The samples in which it was innermost.
    int64_t selfSamples = 0;

    TimeRange slowest() const { return {longestStart, longestStart + longest}; }

    void addCall(const Span& call, ThreadId thread, bool isOutermost, bool isComplete,
                 Duration inCallees = {})
    {
        ++calls;
        addUp(self, call.duration - inCallees);
        addUp(total, call.duration * isOutermost);
        if (!isComplete)
            return;
        ++complete;
        addUp(sum, call.duration);
        shortest = std::min(shortest, call.duration);
        if (call.duration >= longest) [[unlikely]]
            offerLongest(call.start, call.duration, thread);
    }
    void offerLongest(Timestamp start, Duration duration, ThreadId thread);
    void add(const FunctionStats& other);
};

} // namespace tracefin
