#pragma once

// Field decides for every event how to read it. These decide once, for loops over many events of one type.
// They give the low 32 bits of a number, which is all that a pid, a priority or a CPU has.

#include "model/store/field.h"

#include <algorithm>
#include <array>

namespace tracefin {

/// From every event, since no payload is so long.
inline bool isAbsent(const Field& field)
{
    return field.offset > UINT16_MAX;
}

/// A little-endian field at a fixed place, which is in every event of the loop or in none.
class FixedReader {
public:
    FixedReader() = default;
    explicit FixedReader(const Field& field)
        : m_isThere(!isAbsent(field)),
          m_offset(m_isThere ? field.offset : 0),
          m_size(m_isThere ? field.size : 0),
          m_mask(m_isThere && field.kind == Field::Kind::Integer ? -1 : 0)
    {
    }

    static bool fits(const Field& field, uint32_t smallestEvent)
    {
        return isAbsent(field) ||
               (field.kind != Field::Kind::Tagged && field.storage == Field::Storage::Inline &&
                !field.bigEndian && field.size >= 4 && field.offset + field.size <= smallestEvent);
    }

    bool isIn(const Event& /*event*/) const { return m_isThere; }
    int32_t number(const Event& event, int32_t otherwise = 0) const
    {
        return ((load<int32_t>(event.payload + m_offset) ^ otherwise) & m_mask) ^ otherwise;
    }
    Bytes bytes(const Event& event) const { return {event.payload + m_offset, m_size}; }

private:
    bool m_isThere = false;
    uint32_t m_offset = 0;
    uint32_t m_size = 0;
    int32_t m_mask = 0;
};

/// A tagged field, or an absent one.
class TaggedReader {
public:
    TaggedReader() = default;
    explicit TaggedReader(const Field& field) : m_offset(field.offset) {}

    static bool fits(const Field& field) { return field.kind == Field::Kind::Tagged || isAbsent(field); }

    bool isIn(const Event& event) const { return tag(event) != TaggedSlot::Absent; }
    int32_t number(const Event& event, int32_t otherwise = 0) const
    {
        const uint8_t found = tag(event);
        return found == TaggedSlot::Signed || found == TaggedSlot::Unsigned
                   ? load<int32_t>(event.payload + m_offset)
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
    int32_t number(const Event& event, int32_t otherwise = 0) const
    {
        return static_cast<int32_t>(m_field->integer(event, otherwise));
    }
    Bytes bytes(const Event& event) const { return m_field->bytes(event); }

private:
    const Field* m_field = nullptr;
};

/// Readers for the first 8 of `fields`.
template <typename Reader>
std::array<Reader, 8> readersOf(std::span<const Field> fields)
{
    std::array<Reader, 8> readers;
    for (size_t index = 0; index < std::min(fields.size(), readers.size()); ++index)
        readers[index] = Reader(fields[index]);
    return readers;
}

/// Calls `use` with the quickest readers that read `fields` rightly in payloads of at least `smallest` bytes.
template <typename Use>
void withReaders(std::span<const Field> fields, uint32_t smallest, const Use& use)
{
    if (std::ranges::all_of(fields, TaggedReader::fits))
        return use(readersOf<TaggedReader>(fields));

    if (std::ranges::all_of(fields, [&](const Field& field) { return FixedReader::fits(field, smallest); }))
        return use(readersOf<FixedReader>(fields));
    use(readersOf<AnyReader>(fields));
}

} // namespace tracefin
