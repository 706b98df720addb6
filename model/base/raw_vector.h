#pragma once

#include <type_traits>
#include <vector>

namespace tracefin {

template <typename Item>
struct UnclearingAllocator : std::allocator<Item> {
    static_assert(std::is_trivially_copyable_v<Item>);

    UnclearingAllocator() = default;
    template <typename Other>
    explicit UnclearingAllocator(const UnclearingAllocator<Other>& /*other*/)
    {
    }

    void construct(Item* /*item*/) noexcept {}
};

/// A vector whose `resize` and `emplace_back()` leave new items unset, for loops that fill in every member.
template <typename Item>
using RawVector = std::vector<Item, UnclearingAllocator<Item>>;

} // namespace tracefin
