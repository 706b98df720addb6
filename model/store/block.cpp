#include "model/store/block.h"

#include <algorithm>

namespace tracefin {

size_t Block::countBefore(Timestamp time) const
{
    if (time <= first)
        return 0;
    if (time > last)
        return m_size;
    const auto offset = static_cast<uint32_t>(nanos(time - first));
    return static_cast<size_t>(std::lower_bound(offsets(), offsets() + m_size, offset) - offsets());
}

} // namespace tracefin
