#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace tracefin {

static_assert(std::endian::native == std::endian::little,
              "Tracefin reads either byte order, but runs on one");

using Bytes = std::span<const uint8_t>;

/// Reads an unaligned number.
template <typename Number>
Number load(const void* from, bool bigEndian = false)
{
    Number number;
    std::memcpy(&number, from, sizeof number);
    if constexpr (sizeof number == 2)
        return bigEndian ? static_cast<Number>(__builtin_bswap16(static_cast<uint16_t>(number))) : number;
    else if constexpr (sizeof number == 4)
        return bigEndian ? static_cast<Number>(__builtin_bswap32(static_cast<uint32_t>(number))) : number;
    else
        return bigEndian ? static_cast<Number>(__builtin_bswap64(static_cast<uint64_t>(number))) : number;
}

/// Writes an unaligned number.
template <typename Number>
void store(void* to, Number number)
{
    std::memcpy(to, &number, sizeof number);
}

/// Reads a number of 1 to 8 bytes without a branch on its size. All 8 bytes at `from` must be readable.
inline int64_t loadSized(const void* from, uint32_t size, bool isSigned, bool bigEndian)
{
    const uint32_t unused = 64 - 8 * size;
    const uint64_t top = bigEndian ? load<uint64_t>(from, true) : load<uint64_t>(from) << unused;
    return isSigned ? static_cast<int64_t>(top) >> unused : static_cast<int64_t>(top >> unused);
}

inline std::string_view asText(Bytes bytes)
{
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes asBytes(std::string_view text)
{
    return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

} // namespace tracefin
