#pragma once

#include "model/base/byte_search.h"
#include "model/formats/common/record.h"

#include <array>
#include <map>
#include <memory>
#include <unordered_map>

namespace tracefin {

namespace transcode {
class RunWriter;
class Store;
} // namespace transcode

/// What tells one stream from another.
struct StreamName {
    /// From 0 up to kMostCpus.
    std::optional<Cpu> cpu;
    std::string instance;
    /// Any number of the reader's choosing. Streams cost memory, so share one where order allows.
    int64_t thread = 0;

    auto operator<=>(const StreamName&) const = default;
};

/// These hold for every writer of one Transcoder. They are not the ids of the finished recording.
enum class StreamKey : uint16_t {};
enum class TypeKey : uint16_t {};

/// Takes the events of one piece of the input, on one thread. See Transcoder.
class EventWriter {
public:
    explicit EventWriter(transcode::Store& store);
    EventWriter(const EventWriter&) = delete;
    EventWriter& operator=(const EventWriter&) = delete;
    ~EventWriter();

    /// Each costs a look-up in a map; keep the result where that matters.
    StreamKey stream(const StreamName& name);
    TypeKey type(std::string_view system, std::string_view name);

    /// Starts an event. The `put` functions add to it until the next `begin`.
    void begin(StreamKey stream, TypeKey type, Timestamp time, Pid pid, uint8_t flags = 0,
               uint8_t preemptCount = 0);

    /// Fields are found fastest if they come in the same order each time. The last value of a field counts.
    void putSigned(std::string_view field, int64_t value)
    {
        putNumber(slotOf(field), TaggedSlot::Signed, static_cast<uint64_t>(value));
    }
    void putUnsigned(std::string_view field, uint64_t value)
    {
        putNumber(slotOf(field), TaggedSlot::Unsigned, value);
    }
    /// The same for a field that is best read in hexadecimal.
    void putAddress(std::string_view field, uint64_t value)
    {
        putNumber(slotOf(field, transcode::Style::Address), TaggedSlot::Unsigned, value);
    }
    void putReal(std::string_view field, double value)
    {
        putNumber(slotOf(field), TaggedSlot::Real, std::bit_cast<uint64_t>(value));
    }
    void putText(std::string_view field, std::string_view text)
    {
        putString(slotOf(field), TaggedSlot::Text, text);
    }
    void putBytes(std::string_view field, Bytes bytes)
    {
        putString(slotOf(field), TaggedSlot::Bytes, asText(bytes));
    }

    /// Gives a field its place in the order of fields, but no value.
    void putAbsent(std::string_view field) { slotOf(field); }

    /// An array of 64-bit numbers. The field must always be given so.
    void putWords(std::string_view field, std::span<const uint64_t> words)
    {
        putString(slotOf(field, transcode::Style::Words), TaggedSlot::Bytes,
                  {reinterpret_cast<const char*>(words.data()), words.size_bytes()});
    }

    /// The field `callchain`, by its number in TranscodedRecording::stacks.
    void putStack(uint32_t stack)
    {
        putNumber(slotOf("callchain", transcode::Style::Stack), TaggedSlot::Unsigned, stack);
    }

    /// What Recording::print gives, instead of "name=value" for each field.
    void putInfo(std::string_view text) { putString(transcode::kInfoSlot, TaggedSlot::Text, text); }
    /// The same without a copy, for text that stands in TranscodedRecording::source.
    void putInfo(transcode::Excerpt text)
    {
        putNumber(transcode::kInfoSlot, TaggedSlot::Unsigned, text.packed());
    }

    /// A few fields as they were written, for readers that meet the same event again and again.
    struct SavedFields {
        uint16_t slotCount = 0;
        uint8_t size = 0;
        std::array<uint8_t, 80> bytes;
    };
    /// All that the open event has so far. False if that is too much.
    bool save(SavedFields& into) const;
    /// For an event of the same type, in the same piece.
    void putSaved(const SavedFields& fields)
    {
        std::memcpy(room(fields.bytes.size()), fields.bytes.data(), fields.bytes.size());
        m_used += fields.size;
        m_slotCount = std::max(m_slotCount, fields.slotCount);
    }

    /// Events are missing before the next one that this piece gives the stream, or else after its last.
    void lose(StreamKey stream, std::optional<int64_t> count = {});
    /// The same where the input says when: they are missing before the stream's events of that time.
    void loseAt(StreamKey stream, Timestamp time, std::optional<int64_t> count);

private:
    friend class Transcoder;

    struct KnownField {
        std::string name;
        uint16_t slot;
    };
    struct Entry {
        Timestamp time;
        uint32_t offset;
        StreamKey stream;
    };

    void openPiece(size_t piece);
    void closePiece();
    void closeRecord();
    void writeLosses(std::optional<StreamKey> stream, Timestamp time);
    void openRecord(StreamKey stream, const transcode::RecordHead& head);
    void flush();
    void closeRun();

    [[gnu::always_inline]] uint16_t slotOf(std::string_view field,
                                           transcode::Style style = transcode::Style::Plain)
    {
        if (m_nextField != m_fieldsEnd && isSameText(field, m_nextField->name)) [[likely]]
            return m_nextField++->slot;
        return findSlot(field, style);
    }
    uint16_t findSlot(std::string_view field, transcode::Style style);
    uint8_t* room(size_t size)
    {
        if (m_used + size > m_bytes.size()) [[unlikely]]
            m_bytes.resize(2 * (m_used + size));
        return m_bytes.data() + m_used;
    }
    void putNumber(uint16_t slot, TaggedSlot::Tag tag, uint64_t value)
    {
        if (slot == transcode::kNoSlot) [[unlikely]]
            return;
        m_used += transcode::PackedField::write(room(transcode::PackedField::kMostSize), slot, tag, value);
        m_slotCount = std::max(m_slotCount, static_cast<uint16_t>(slot + 1));
    }
    void putString(uint16_t slot, TaggedSlot::Tag tag, std::string_view text);

    transcode::Store& m_store;
    size_t m_piece = 0;
    std::map<StreamName, StreamKey> m_streams;
    std::unordered_map<std::string, TypeKey> m_types;
    std::string m_typeName;
    /// By type, in the order in which this piece first named them.
    std::vector<std::vector<KnownField>> m_fieldsByType;
    std::vector<std::pair<StreamKey, std::optional<int64_t>>> m_losses;

    std::vector<uint8_t> m_bytes;
    size_t m_used = 0;
    std::vector<Entry> m_entries;
    Timestamp m_latest = kMinTime;
    std::unique_ptr<transcode::RunWriter> m_run;
    /// Whether `m_entries` go on where the run has come to, in order.
    bool m_isInOrder = true;
    Timestamp m_previous = kMinTime;

    // Of the open event.
    TypeKey m_type{};
    const KnownField* m_nextField = nullptr;
    const KnownField* m_fieldsEnd = nullptr;
    uint16_t m_slotCount = 0;
};

} // namespace tracefin
