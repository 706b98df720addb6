#pragma once

#include "model/base/huge_pages.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace tracefin {

/// Gives 64-bit keys non-zero numbers. It may be asked once for each call, where std::unordered_map would
/// take most of the time.
class NumberMap {
public:
    /// `make` gives the number for a key that is new.
    template <typename Make>
    uint32_t get(uint64_t key, const Make& make)
    {
        Entry* entry = &entryFor(key);
        if (entry->number == 0) [[unlikely]] {
            if (2 * ++m_size > m_entries.size()) {
                grow();
                entry = &entryFor(key);
            }
            *entry = {key, make()};
        }
        return entry->number;
    }

    static constexpr uint64_t pair(uint32_t first, uint32_t second) { return uint64_t{first} << 32 | second; }

private:
    struct [[gnu::packed]] Entry {
        uint64_t key = 0;
        uint32_t number = 0;
    };

    size_t homeOf(uint64_t key) const
    {
        constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
        return key * kGoldenRatio >> m_shift;
    }

    Entry& entryFor(uint64_t key)
    {
        for (size_t index = homeOf(key);; index = (index + 1) & (~size_t{0} >> m_shift)) {
            if (Entry& entry = m_entries[index]; entry.key == key || entry.number == 0) [[likely]]
                return entry;
        }
    }

    void grow()
    {
        m_shift -= 2;
        const std::vector<Entry> old = std::exchange(m_entries, {});
        reserveOnHugePages(m_entries, 4 * old.size());
        m_entries.resize(4 * old.size());
        for (const Entry& entry : old) {
            if (entry.number != 0)
                entryFor(entry.key) = entry;
        }
    }

    unsigned m_shift = 64 - 10;
    std::vector<Entry> m_entries = std::vector<Entry>(size_t{1} << 10);
    size_t m_size = 0;
};

} // namespace tracefin
