#pragma once

#include <tsl/robin_map.h>

#include <cstdint>

namespace tracefin {

/// Gives 64-bit keys numbers. It may be asked once for each call, where std::unordered_map would take most of
/// the time.
class NumberMap {
public:
    /// `make` gives the number for a key that is new.
    template <typename Make>
    uint32_t get(uint64_t key, const Make& make)
    {
        if (const auto found = m_numbers.find(key); found != m_numbers.end()) [[likely]]
            return found->second;
        const uint32_t number = make();
        m_numbers.emplace(key, number);
        return number;
    }

    static constexpr uint64_t pair(uint32_t first, uint32_t second) { return uint64_t{first} << 32 | second; }

private:
    /// The map goes by a hash's low bits, in which addresses and pairs hardly differ.
    struct MixingHash {
        size_t operator()(uint64_t key) const { return (key ^ key >> 32) * 0x9e3779b97f4a7c15 >> 32; }
    };

    tsl::robin_map<uint64_t, uint32_t, MixingHash> m_numbers;
};

} // namespace tracefin
