#pragma once

#include "model/base/bytes.h"
#include "model/formats/text/scan.h"

#include <array>
#include <utility>
#include <vector>

namespace tracefin::text {

/// Remembers what recent texts were parsed to. Traces repeat themselves: the same task on the same CPU, the
/// same two tasks switching. Recognising such a text costs a fraction of parsing it, which mispredicts a
/// branch at the end of every name and number.
template <typename Value, size_t KeySize>
class Memo {
public:
    class Entry {
    public:
        bool holds(Text text) const { return key() == text; }
        Text key() const { return {m_key.data(), m_length}; }
        void setKey(Text text) { m_length = static_cast<uint8_t>(text.copy(m_key.data(), KeySize)); }

        Value value;

    private:
        uint8_t m_length = 0;
        std::array<char, KeySize> m_key;
    };

    /// Where `text` is or should be kept. Null if it is too short or too long, or is seen for the first time:
    /// text that never recurs would only push out what does.
    Entry* entryFor(Text text)
    {
        if (text.size() < 8 || text.size() > KeySize)
            return nullptr;
        constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
        uint64_t hash = load<uint64_t>(text.end() - 8);
        for (size_t at = 0; at + 8 < text.size(); at += 8)
            hash = std::rotl(hash, 13) + load<uint64_t>(text.data() + at);
        hash = (hash ^ hash >> 32) * kGoldenRatio;
        const size_t index = hash >> (64 - kBits);
        const auto tag = static_cast<uint16_t>(hash >> 32);
        if (Tags& tags = m_tags[index]; tags.kept != tag) {
            if (std::exchange(tags.seen, tag) != tag)
                return nullptr;
            tags.kept = tag;
        }
        return &m_entries[index];
    }

private:
    static constexpr unsigned kBits = 10;
    static_assert(KeySize <= UINT8_MAX);

    struct Tags {
        uint16_t kept = 0;
        uint16_t seen = 0;
    };

    std::array<Tags, 1 << kBits> m_tags{};
    std::vector<Entry> m_entries = std::vector<Entry>(1 << kBits);
};

} // namespace tracefin::text
