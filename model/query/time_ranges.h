#pragma once

#include "model/base/time.h"

#include <utility>
#include <vector>

namespace tracefin {

constexpr Timestamp middleOf(TimeRange range)
{
    return range.start + range.length() / 2;
}

/// Sorts them, and joins those that overlap.
inline void joinOverlapping(std::vector<TimeRange>& ranges)
{
    std::ranges::sort(ranges, {}, &TimeRange::start);
    std::vector<TimeRange> joined;
    for (const TimeRange range : ranges) {
        if (!joined.empty() && range.start < joined.back().end)
            joined.back().end = std::max(joined.back().end, range.end);
        else
            joined.push_back(range);
    }
    ranges = std::move(joined);
}

} // namespace tracefin
