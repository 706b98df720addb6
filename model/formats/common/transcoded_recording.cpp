#include "model/formats/common/transcoded_recording.h"

#include "model/base/failure.h"

namespace tracefin {

using namespace transcode;

namespace {

const Field& infoField()
{
    static const Field field{.kind = Field::Kind::Tagged, .offset = kInfoSlot};
    return field;
}

/// Text stays where it is, in the record, which lies before every payload.
void unpackFields(const uint8_t* from, const uint8_t* end, uint8_t* payload)
{
    while (from < end) {
        auto [slot, tag, value] = PackedField::take(from);
        if (tag >= TaggedSlot::Text) {
            const auto distance = static_cast<uint64_t>(payload - from);
            from += value;
            value = value << 32 | distance;
        }
        uint8_t* to = payload + size_t{slot} * TaggedSlot::kSize;
        store(to, value);
        to[sizeof value] = tag;
    }
}

/// Reports and searches ask for one line after the other, and would otherwise make a system call for each.
std::string_view readExcerpt(const std::shared_ptr<File>& file, Excerpt excerpt)
{
    constexpr size_t kReadAhead = 32 << 10;
    thread_local struct {
        std::weak_ptr<File> file;
        uint64_t offset = 0;
        std::string bytes;
    } window;
    const bool isSameFile = !window.file.owner_before(file) && !file.owner_before(window.file);
    if (!isSameFile || excerpt.offset < window.offset ||
        excerpt.offset + excerpt.length > window.offset + window.bytes.size()) {
        window.file = file;
        window.offset = excerpt.offset;
        window.bytes.resize(std::max(excerpt.length, kReadAhead));
        // The file may have become unreadable since it was opened.
        const auto read = [&] { return file->read(window.offset, window.bytes.data(), window.bytes.size()); };
        window.bytes.resize(attempt("", read).value_or(0));
    }
    return std::string_view(window.bytes).substr(excerpt.offset - window.offset, excerpt.length);
}

} // namespace

void TranscodedRecording::read(StreamId stream, size_t index, Chunk& into) const
{
    const ChunkPlace& place = m_chunks[slot(stream)][index];
    const size_t payloadBytes = size_t{place.slotCount} * TaggedSlot::kSize;
    uint8_t* const records = into.reset(place.size + payloadBytes);
    uint8_t* payload = records + place.size;
    if (m_spill->read(place.offset, records, place.size) < place.size) {
        into.damagedBytes = place.size;
        return;
    }
    std::memset(payload, TaggedSlot::Absent, payloadBytes);

    for (const uint8_t* next = records; next < records + place.size;) {
        const auto head = RecordHead::at(next);
        const uint8_t* fields = next + sizeof head;
        next += head.size;
        if (head.type == RecordHead::kLoss) [[unlikely]] {
            auto& loss = into.losses.emplace_back(Chunk::Loss{into.events.size()});
            if (fields < next)
                loss.count = static_cast<int64_t>(PackedField::take(fields).value);
            continue;
        }
        unpackFields(fields, next, payload);
        const int tie = head.tie + (head.time == place.first ? place.earlierTies : 0);
        Event& event = into.events.emplace_back();
        event.time = head.time;
        event.payload = payload;
        event.size = static_cast<uint16_t>(head.slotCount * TaggedSlot::kSize);
        event.stream = stream;
        event.tie = static_cast<uint16_t>(std::min(tie, UINT16_MAX));
        event.type = m_typeIds[head.type];
        event.flags = head.flags;
        event.preemptCount = head.preemptCount;
        event.pid = head.pid;
        payload += event.size;
    }
}

Bytes TranscodedRecording::infoOf(const Event& event)
{
    return infoField().bytes(event);
}

void TranscodedRecording::print(const Event& event, std::string& out) const
{
    const Field& info = infoField();
    if (!info.isIn(event)) {
        const Field& chain = schema[event.type].field("callchain");
        const auto stack = static_cast<uint32_t>(chain.pointee ? chain.integer(event) : 0);
        if (stack == StackTable::kEmpty)
            return Recording::print(event, out);
        const StackFrame& frame = stacks.frame(stacks[stack].frame);
        out.append(frame.function).append(frame.line.empty() ? "" : " at ").append(baseName(frame.line));
        return;
    }
    out += asText(info.bytes(event));
    if (const auto excerpt = Excerpt::unpack(static_cast<uint64_t>(info.integer(event))); excerpt.length > 0)
        out += readExcerpt(source, {m_sourceStart + excerpt.offset, excerpt.length});
}

} // namespace tracefin
