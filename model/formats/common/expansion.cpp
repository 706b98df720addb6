#include "model/formats/common/expansion.h"

#include "model/base/failure.h"
#include "model/base/text.h"

#include <algorithm>

namespace tracefin {

Expansion Expansion::within(uint64_t packed, uint64_t unpacked) const
{
    // Real traces shrink 10 to 100 times. Past both of these, a file is only there to fill the disk.
    constexpr uint64_t kAlwaysAllowed = uint64_t{1} << 30;
    constexpr int64_t kHighestRatio = 1000;
    Expansion inner;
    inner.m_ratio =
        m_ratio * static_cast<double>(unpacked) / static_cast<double>(std::max(packed, uint64_t{1}));
    if (unpacked > kAlwaysAllowed && inner.m_ratio > kHighestRatio)
        throw Failure("it unpacks to over " + withCommas(kHighestRatio) +
                      " times its size, as no trace does.");
    return inner;
}

} // namespace tracefin
