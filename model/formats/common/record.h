#pragma once

// How events lie in the temporary file. Writing it is a good part of the cost of a load, so records are
// packed, and become rows of TaggedSlots only when a chunk is read.

#include "model/store/field.h"

namespace tracefin::transcode {

/// Slot 0 of a payload is no field: it holds the event's text.
constexpr uint16_t kInfoSlot = 0;
constexpr uint16_t kMostSlots = 512;
constexpr uint16_t kNoSlot = 0xffff;
constexpr size_t kMostRecordSize = 64 << 20;

/// What a field's description says beyond the tags of its values.
enum class Style : uint8_t { Plain, Address, Words, Stack };

/// Followed by PackedFields, up to `size`.
struct RecordHead {
    /// The type of a record that stands for lost events. Its one field, if it has any, is their number.
    static constexpr uint16_t kLoss = 0xffff;

    Timestamp time;
    uint32_t size = 0;
    Pid pid{};
    uint16_t type = 0;
    uint16_t tie = 0;
    uint16_t slotCount = 0;
    uint8_t flags = 0;
    uint8_t preemptCount = 0;

    static RecordHead at(const uint8_t* record)
    {
        RecordHead head;
        std::memcpy(&head, record, sizeof head);
        return head;
    }
};
static_assert(sizeof(RecordHead) == 24);

/// 16 bits for slot, tag and width, then the value without its leading zero bytes. For text and bytes the
/// value is their length, and they follow it.
struct PackedField {
    static constexpr size_t kMostSize = 10;

    uint16_t slot;
    TaggedSlot::Tag tag;
    uint64_t value;

    /// Returns how many bytes count; kMostSize are written.
    static size_t write(uint8_t* to, uint16_t slot, TaggedSlot::Tag tag, uint64_t value)
    {
        const auto width = static_cast<unsigned>(std::bit_width(value | 1) + 7) / 8;
        const auto head = static_cast<uint16_t>(unsigned{slot} << 7 | unsigned{tag} << 4 | width);
        store(to, head);
        store(to + sizeof head, value);
        return sizeof head + width;
    }

    static PackedField take(const uint8_t*& from)
    {
        const auto head = load<uint16_t>(from);
        const uint32_t width = head & 15U;
        const auto value = static_cast<uint64_t>(loadSized(from + sizeof head, width, false, false));
        from += sizeof head + width;
        return {static_cast<uint16_t>(head >> 7), static_cast<TaggedSlot::Tag>(head >> 4 & 7), value};
    }
};

/// A stretch of the file that was transcoded.
struct Excerpt {
    static constexpr unsigned kLengthBits = 20;
    static constexpr size_t kMostLength = (1 << kLengthBits) - 1;

    uint64_t offset = 0;
    size_t length = 0;

    uint64_t packed() const { return offset << kLengthBits | std::min(length, kMostLength); }
    static Excerpt unpack(uint64_t word) { return {word >> kLengthBits, word & kMostLength}; }
};

/// Where the records of one chunk are. They are of one stream, and in time order.
struct ChunkPlace {
    uint64_t offset = 0;
    uint32_t size = 0;
    uint32_t slotCount = 0;
    Timestamp first;
    Timestamp last;
    uint16_t stream = 0;
    /// How many events of the time `first` were written before this chunk's run.
    uint16_t earlierTies = 0;
};

} // namespace tracefin::transcode
