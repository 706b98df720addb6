#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tracefin::record {

// The head of a ring-buffer page: a 64-bit time, then a kernel long with the data's length and two flags.
struct PageLayout {
    uint32_t size = 0;
    uint32_t longSize = 0;

    static uint64_t time(std::string_view page) { return load<uint64_t>(page, 0); }
    uint32_t dataLength(std::string_view page) const { return commit(page) & kLengthMask; }
    bool followsLoss(std::string_view page) const { return commit(page) & kLossFlag; }

    void markLoss(char* page) const
    {
        const uint32_t marked = commit({page, size}) | kLossFlag;
        std::memcpy(page + commitOffset(), &marked, sizeof marked);
    }

private:
    static constexpr uint32_t kLengthMask = (1U << 27) - 1;
    static constexpr uint32_t kLossFlag = 1U << 31;

    template <typename T>
    static T load(std::string_view page, size_t offset)
    {
        T value = 0;
        std::memcpy(&value, page.data() + offset, sizeof value);
        return value;
    }

    // Only the low half of the long matters.
    size_t commitOffset() const { return std::endian::native == std::endian::big ? 4 + longSize : 8; }
    uint32_t commit(std::string_view page) const { return load<uint32_t>(page, commitOffset()); }
};

} // namespace tracefin::record
