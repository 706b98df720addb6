#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tracefin {

/// As ==, for texts that are mostly too short to be worth a call of memcmp.
[[gnu::always_inline]] inline bool isSameText(std::string_view one, std::string_view other)
{
    const size_t size = one.size();
    const auto sameEnds = [&]<size_t width>() {
        return std::memcmp(one.data(), other.data(), width) == 0 &&
               std::memcmp(one.data() + size - width, other.data() + size - width, width) == 0;
    };
    if (size != other.size() || size > 16)
        return one == other;
    if (size >= 4)
        return size >= 8 ? sameEnds.operator()<8>() : sameEnds.operator()<4>();
    return size == 0 ||
           (one[0] == other[0] && one[size / 2] == other[size / 2] && one.back() == other.back());
}

/// Sixteen bytes that are compared at once. Each answer has a bit for each byte, the first byte's lowest.
/// Every x86-64 and ARMv8 processor has vectors of this size, so nothing is chosen at run time.
class Sixteen {
public:
    static constexpr int kSize = 16;

    explicit Sixteen(const char* from) { std::memcpy(&m_bytes, from, sizeof m_bytes); }

    template <typename... Char>
    uint32_t equalTo(Char... wanted) const
    {
        return bitsOf(((m_bytes == static_cast<int8_t>(wanted)) | ...));
    }
    /// Control characters, and all that is not ASCII.
    uint32_t unprintable() const { return bitsOf(m_bytes < int8_t{' '}); }

private:
    using Vector [[gnu::vector_size(kSize)]] = int8_t;

    static uint32_t bitsOf(Vector answers)
    {
#ifdef __SSE2__
        return static_cast<uint32_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(answers)));
#else
        uint64_t halves[2];
        std::memcpy(halves, &answers, sizeof halves);
        const auto gathered = [](uint64_t half) {
            return (half & 0x8040201008040201) * 0x0101010101010101 >> 56;
        };
        return static_cast<uint32_t>(gathered(halves[0]) | gathered(halves[1]) << 8);
#endif
    }

    Vector m_bytes;
};

} // namespace tracefin
