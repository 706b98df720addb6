#pragma once

// Field decides for every event how to read it. These decide once, for loops over many events of one type.

#include "model/store/field.h"

#include <algorithm>
#include <array>

namespace tracefin {

/// A little-endian field at a fixed place, which is in every event of the loop or in none.
class FixedReader {
public:
    FixedReader() = default;
    explicit FixedReader(const Field& field)
        : m_isThere(!isAbsent(field)),
          m_offset(m_isThere ? field.offset : 0),
          m_size(m_isThere ? field.size : 0),
          m_isInteger(m_isThere && field.kind == Field::Kind::Integer),
          m_mask(m_isInteger ? ~uint64_t{0} >> (64 - 8 * field.size) : 0),
          m_sign(field.isSigned ? m_mask - (m_mask >> 1) : 0)
    {
    }

    static bool fits(const Field& field, uint32_t smallestEvent)
    {
        return isAbsent(field) ||
               (field.kind != Field::Kind::Tagged && field.storage == Field::Storage::Inline &&
                !field.bigEndian && field.offset + field.size <= smallestEvent);
    }

    bool isIn(const Event& /*event*/) const { return m_isThere; }
    int64_t integer(const Event& event, int64_t otherwise = 0) const
    {
        const uint64_t bits = load<uint64_t>(event.payload + m_offset) & m_mask;
        return m_isInteger ? static_cast<int64_t>((bits ^ m_sign) - m_sign) : otherwise;
    }
    Bytes bytes(const Event& event) const { return {event.payload + m_offset, m_size}; }

private:
    static bool isAbsent(const Field& field) { return field.offset > UINT16_MAX; }

    bool m_isThere = false;
    uint32_t m_offset = 0;
    uint32_t m_size = 0;
    bool m_isInteger = false;
    uint64_t m_mask = 0;
    uint64_t m_sign = 0;
};

/// A tagged field, or an absent one.
class TaggedReader {
public:
    TaggedReader() = default;
    explicit TaggedReader(const Field& field) : m_offset(field.offset) {}

    static bool fits(const Field& field)
    {
        return field.kind == Field::Kind::Tagged || field.offset > UINT16_MAX;
    }

    bool isIn(const Event& event) const { return tag(event) != TaggedSlot::Absent; }
    int64_t integer(const Event& event, int64_t otherwise = 0) const
    {
        const uint8_t found = tag(event);
        return found == TaggedSlot::Signed || found == TaggedSlot::Unsigned
                   ? load<int64_t>(event.payload + m_offset)
                   : otherwise;
    }
    Bytes bytes(const Event& event) const
    {
        if (tag(event) < TaggedSlot::Text)
            return {};
        const uint8_t* place = event.payload + m_offset;
        return {event.payload - load<uint32_t>(place), load<uint32_t>(place + 4)};
    }

private:
    uint8_t tag(const Event& event) const
    {
        return m_offset + TaggedSlot::kSize > event.size ? uint8_t{TaggedSlot::Absent}
                                                         : event.payload[m_offset + 8];
    }

    uint32_t m_offset = 0;
};

/// Any field at all.
class AnyReader {
public:
    AnyReader() = default;
    explicit AnyReader(const Field& field) : m_field(&field) {}

    bool isIn(const Event& event) const { return m_field->isIn(event); }
    int64_t integer(const Event& event, int64_t otherwise = 0) const
    {
        return m_field->integer(event, otherwise);
    }
    Bytes bytes(const Event& event) const { return m_field->bytes(event); }

private:
    const Field* m_field = nullptr;
};

/// Calls `use` with an array of the quickest readers that read `fields` rightly in these events.
template <size_t count, typename Events, typename Use>
void withReaders(std::span<const Field> fields, const Events& events, const Use& use)
{
    const auto useAs = [&]<typename Reader>(Reader) {
        std::array<Reader, count> readers;
        for (size_t index = 0; index < count; ++index)
            readers[index] = Reader(fields[index]);
        use(readers);
    };
    if (std::ranges::all_of(fields, TaggedReader::fits))
        return useAs(TaggedReader());
    const uint32_t smallest = events.smallestSize();
    if (std::ranges::all_of(fields, [&](const Field& field) { return FixedReader::fits(field, smallest); }))
        return useAs(FixedReader());
    useAs(AnyReader());
}

} // namespace tracefin
