#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace tracefin {

/// For tables that are read in no order. Once they are large, small pages make each look-up miss the TLB.
template <typename Item>
void reserveOnHugePages(std::vector<Item>& items, size_t count)
{
    constexpr size_t kHugePage = 2 << 20;
    std::vector<Item> larger;
    larger.reserve(count);
    auto* const start = reinterpret_cast<char*>(larger.data());
    const size_t skipped = -reinterpret_cast<uintptr_t>(start) % kHugePage;
    if (const size_t size = count * sizeof(Item); size >= skipped + kHugePage)
        madvise(start + skipped, (size - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
    larger.assign(items.begin(), items.end());
    items = std::move(larger);
}

} // namespace tracefin
