#include "model/formats/common/event_writer.h"

#include "model/formats/common/store.h"

namespace tracefin {

using namespace transcode;

namespace {

/// Records that come in order are passed on while they are in the cache. Others are gathered and sorted.
constexpr size_t kPassedOnAtOnce = 16 << 10;
constexpr size_t kSortedAtOnce = 4 << 20;

} // namespace

EventWriter::EventWriter(Store& store)
    : m_store(store), m_run(std::make_unique<RunWriter>(*store.spill, store.numbersTies))
{
}

EventWriter::~EventWriter() = default;

StreamKey EventWriter::stream(const StreamName& name)
{
    const auto found = m_streams.find(name);
    return found != m_streams.end() ? found->second : m_streams[name] = m_store.catalog.stream(name);
}

TypeKey EventWriter::type(std::string_view system, std::string_view name)
{
    m_typeName.assign(system).append(1, '\0').append(name);
    const auto found = m_types.find(m_typeName);
    return found != m_types.end() ? found->second : m_types[m_typeName] = m_store.catalog.type(system, name);
}

void EventWriter::begin(StreamKey stream, TypeKey type, Timestamp time, Pid pid, uint8_t flags,
                        uint8_t preemptCount)
{
    time = std::clamp(time, kMinTime + 1ns, kMaxTime - 1ns);
    closeRecord();
    if (m_used >= (m_isInOrder ? kPassedOnAtOnce : kSortedAtOnce)) [[unlikely]]
        flush();
    if (!m_losses.empty()) [[unlikely]]
        writeLosses(stream, time);
    openRecord(stream,
               {.time = time, .pid = pid, .type = raw(type), .flags = flags, .preemptCount = preemptCount});
    m_latest = std::max(m_latest, time);

    if (slot(type) >= m_fieldsByType.size()) [[unlikely]]
        m_fieldsByType.resize(slot(type) + 1);
    m_type = type;
    const std::vector<KnownField>& fields = m_fieldsByType[slot(type)];
    m_nextField = fields.data();
    m_fieldsEnd = fields.data() + fields.size();
}

void EventWriter::lose(StreamKey stream, std::optional<int64_t> count)
{
    constexpr int64_t kMostLost = int64_t{1} << 40; // So that no sum overflows.
    if (count)
        count = std::clamp(*count, int64_t{0}, kMostLost);
    const auto pending =
        std::ranges::find_if(m_losses, [&](const auto& loss) { return loss.first == stream; });
    if (pending == m_losses.end())
        m_losses.emplace_back(stream, count);
    else if (count)
        pending->second = std::min(pending->second.value_or(0) + *count, kMostLost);
}

void EventWriter::loseAt(StreamKey stream, Timestamp time, std::optional<int64_t> count)
{
    closeRecord();
    lose(stream, count);
    writeLosses(stream, std::clamp(time, kMinTime + 1ns, kMaxTime - 1ns));
}

void EventWriter::writeLosses(std::optional<StreamKey> stream, Timestamp time)
{
    const auto isDue = [&](const auto& loss) { return !stream || loss.first == *stream; };
    for (const auto& loss : m_losses) {
        if (!isDue(loss))
            continue;
        openRecord(loss.first, {.time = time, .type = RecordHead::kLoss});
        if (loss.second)
            putNumber(0, TaggedSlot::Signed, static_cast<uint64_t>(*loss.second));
        closeRecord();
    }
    std::erase_if(m_losses, isDue);
}

[[gnu::always_inline]] inline void EventWriter::openRecord(StreamKey stream, const RecordHead& head)
{
    m_isInOrder &= std::exchange(m_previous, head.time) <= head.time;
    Entry& entry = m_entries.emplace_back();
    entry.time = head.time;
    entry.offset = static_cast<uint32_t>(m_used);
    entry.stream = stream;
    // Member by member: a wide copy of a head that was only just put together would stall.
    uint8_t* const to = room(sizeof head);
    store(to + offsetof(RecordHead, time), head.time);
    store(to + offsetof(RecordHead, pid), head.pid);
    store(to + offsetof(RecordHead, type), head.type);
    store(to + offsetof(RecordHead, tie), head.tie);
    store(to + offsetof(RecordHead, flags), head.flags);
    store(to + offsetof(RecordHead, preemptCount), head.preemptCount);
    m_used += sizeof head;
    m_slotCount = 0;
}

void EventWriter::closeRecord()
{
    if (m_entries.empty())
        return;
    uint8_t* record = m_bytes.data() + m_entries.back().offset;
    const auto size = static_cast<uint32_t>(m_used - m_entries.back().offset);
    store(record + offsetof(RecordHead, size), size);
    store(record + offsetof(RecordHead, slotCount), m_slotCount);
}

uint16_t EventWriter::findSlot(std::string_view field, Style style)
{
    std::vector<KnownField>& fields = m_fieldsByType[slot(m_type)];
    const auto index =
        static_cast<size_t>(std::ranges::find(fields, field, &KnownField::name) - fields.begin());
    if (index == fields.size()) {
        const uint16_t slot = m_store.catalog.field(m_type, field, style, {m_piece, index});
        if (slot == kNoSlot)
            return slot;
        fields.push_back({std::string(field), slot});
    }
    m_nextField = fields.data() + index + 1;
    m_fieldsEnd = fields.data() + fields.size();
    return fields[index].slot;
}

void EventWriter::putString(uint16_t slot, TaggedSlot::Tag tag, std::string_view text)
{
    if (slot == kNoSlot)
        return;
    if (m_used - m_entries.back().offset + text.size() > kMostRecordSize) [[unlikely]]
        return m_store.catalog.recordOversizedValue();
    putNumber(slot, tag, text.size());
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(room(text.size())));
    m_used += text.size();
}

bool EventWriter::save(SavedFields& into) const
{
    const size_t start = m_entries.back().offset + sizeof(RecordHead);
    if (m_used - start > into.bytes.size())
        return false;
    into.slotCount = m_slotCount;
    into.size = static_cast<uint8_t>(m_used - start);
    std::memcpy(into.bytes.data(), m_bytes.data() + start, into.size);
    return true;
}

void EventWriter::openPiece(size_t piece)
{
    m_piece = piece;
    m_latest = m_previous = kMinTime;
    for (auto& fields : m_fieldsByType)
        fields.clear();
}

void EventWriter::closePiece()
{
    closeRecord();
    writeLosses(std::nullopt, m_latest);
    flush();
    closeRun();
}

void EventWriter::flush()
{
    if (!std::exchange(m_isInOrder, true)) {
        std::ranges::stable_sort(m_entries, {}, &Entry::time);
        m_previous = m_entries.back().time;
        if (m_entries.front().time < m_run->reached())
            closeRun();
    }
    for (const Entry& entry : m_entries)
        m_run->add(entry.stream, m_bytes.data() + entry.offset);
    m_entries.clear();
    m_used = 0;
}

void EventWriter::closeRun()
{
    if (Run run = m_run->finish(); !run.chunks.empty())
        m_store.addRun(m_piece, std::move(run));
}

} // namespace tracefin
