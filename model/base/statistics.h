#pragma once

#include "model/base/time.h"

#include <cmath>
#include <vector>

namespace tracefin {

/// By nearest rank, so that it is always one of the values; 0 of none. Reorders them.
inline Duration percentile(std::vector<Duration>& values, double percent)
{
    if (values.empty())
        return {};
    const auto rank = static_cast<ptrdiff_t>(std::ceil(static_cast<double>(values.size()) * percent / 100));
    const auto nth = values.begin() + std::max(rank, ptrdiff_t{1}) - 1;
    std::ranges::nth_element(values, nth);
    return *nth;
}

} // namespace tracefin
