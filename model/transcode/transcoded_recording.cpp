#include "model/transcode/transcoded_recording.h"

namespace tracefin {

using namespace transcode;

namespace {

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
        uint8_t* to = payload + slot * TaggedSlot::kSize;
        std::memcpy(to, &value, sizeof value);
        to[sizeof value] = tag;
    }
}

} // namespace

void TranscodedRecording::read(StreamId stream, size_t index, Chunk& into) const
{
    const ChunkPlace& place = m_chunks[slot(stream)][index];
    const size_t payloadBytes = size_t{place.slotCount} * TaggedSlot::kSize;
    uint8_t* const records = into.reset(place.size + payloadBytes);
    uint8_t* payload = records + place.size;
    if (m_file->read(place.offset, records, place.size) < place.size) {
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
        into.events.push_back({.time = head.time,
                               .payload = payload,
                               .size = static_cast<uint16_t>(head.slotCount * TaggedSlot::kSize),
                               .type = m_typeIds[head.type],
                               .pid = head.pid,
                               .stream = stream,
                               .tie = static_cast<uint16_t>(std::min(tie, UINT16_MAX)),
                               .flags = head.flags,
                               .preemptCount = head.preemptCount});
        payload += into.events.back().size;
    }
}

void TranscodedRecording::print(const Event& event, std::string& out) const
{
    static const Field info{.kind = Field::Kind::Tagged, .offset = kInfoSlot};
    if (!info.isIn(event))
        return Recording::print(event, out);
    out += asText(info.bytes(event));
    if (const auto excerpt = Excerpt::unpack(static_cast<uint64_t>(info.integer(event)));
        excerpt.length > 0) {
        const size_t start = out.size();
        out.resize(start + excerpt.length);
        out.resize(start + source->read(excerpt.offset, &out[start], excerpt.length));
    }
}

} // namespace tracefin
