// A record is a time and a word of type, flag, magic, depth and address. If the flag is set a payload
// follows, whose length only the function's specs tell. So each payload is checked by the record after it,
// and after damage the walk goes on at the next thing that looks like a record.

#include "model/formats/uftrace/task_file.h"

#include "model/store/block.h"

#include <fmt/core.h>

namespace tracefin::uftrace {
namespace {

constexpr size_t kRecordSize = 16;
constexpr size_t kChunkSize = Block::kMostEvents * kRecordSize;
/// The recorder's buffer for the values of one call is half of this.
constexpr size_t kLongestPayload = 2048;
constexpr size_t kOverhang = kLongestPayload + 2 * kRecordSize;

struct Record {
    enum Kind : uint8_t { Entry, Exit, Lost, Event };

    Timestamp time;
    uint64_t word = 0;

    Kind kind() const { return static_cast<Kind>(word & 3); }
    bool hasPayload() const { return (word & 4) != 0; }
    bool hasMagic() const { return (word >> 3 & 7) == 5; }
    bool isPlainCall() const { return (word & 0x3e) == 5 << 3; }
    uint64_t depth() const { return word >> 6 & 0x3ff; }
    uint64_t address() const { return word >> 16; }
};

/// Turns the bytes of one chunk into events. Their payloads take the place of the records.
class Walker {
public:
    enum class Values : uint8_t { Skip, Print };

    Walker(const Dictionary& dictionary, Pid thread, StreamId stream, Chunk& chunk, size_t size,
           Values values)
        : m_dictionary(dictionary),
          m_thread(thread),
          m_stream(stream),
          m_chunk(chunk),
          m_bytes(chunk.bytes.data(), size),
          m_values(values)
    {
    }

    /// Takes the records that start before `limit`, and returns where the next one starts.
    size_t walk(size_t limit)
    {
        size_t at = 0;
        while (at < limit && at + kRecordSize <= m_bytes.size()) {
            at = takePlainCalls(at, std::min(limit, m_bytes.size() - kRecordSize + 1));
            if (at < limit && at + kRecordSize <= m_bytes.size())
                at = takeAny(at, limit);
        }
        if (at < limit)
            at = skip(at, limit);
        attachTexts();
        return at;
    }

    /// Where the first damage is, and the function whose values were expected there, if any.
    const std::optional<std::pair<size_t, std::string>>& firstDamage() const { return m_firstDamage; }

private:
    Record recordAt(size_t at) const
    {
        return {timestamp(load<int64_t>(&m_bytes[at], m_dictionary.bigEndian)),
                load<uint64_t>(&m_bytes[at + 8], m_dictionary.bigEndian)};
    }

    bool isSound(const Record& record) const
    {
        return record.hasMagic() && (m_dictionary.plausibleTimes.contains(record.time) ||
                                     (record.kind() == Record::Lost && record.time == Timestamp{}));
    }

    void addEvent(Timestamp time, TypeId type, const uint8_t* payload, size_t size)
    {
        m_chunk.events.push_back({.time = time,
                                  .payload = payload,
                                  .size = static_cast<uint16_t>(size),
                                  .stream = m_stream,
                                  .type = type,
                                  .pid = m_thread});
    }

    /// Stores are what this waits for, so they are few and wide.
    class CallMaker {
    public:
        CallMaker(StreamId stream, Pid thread)
        {
            static_assert(offsetof(Event, type) == offsetof(Event, size) + 8 &&
                          offsetof(Event, pid) == offsetof(Event, type) + 4);
            const Event entry{
                .size = sizeof(CallPayload), .stream = stream, .type = typeId(Type::Entry), .pid = thread};
            m_sizeAndStream = load<uint64_t>(&entry.size);
            m_typeAndPid = load<uint64_t>(&entry.type);
        }

        void make(Record record, const Callees::CacheEntry& found, uint8_t* place, Event& event) const
        {
            static_assert(offsetof(CallPayload, depth) == 4 && offsetof(CallPayload, isLibraryCall) == 6);
            store(place, found.payload | record.depth() << 32);
            event.time = record.time;
            event.payload = place;
            store(&event.size, m_sizeAndStream);
            store(&event.type, m_typeAndPid + (record.word & 1));
        }

    private:
        uint64_t m_sizeAndStream;
        uint64_t m_typeAndPid;
    };

    /// Nearly all records take this way.
    [[gnu::noinline]] size_t takePlainCalls(size_t from, size_t limit)
    {
        if (m_dictionary.bigEndian || !m_space)
            return from;
        // Locals, or each store to the bytes would make the compiler read all these again.
        const auto earliest = static_cast<uint64_t>(nanos(m_spaceTimes.start));
        const auto timeSpan = static_cast<uint64_t>(nanos(m_spaceTimes.length()));
        const uint32_t space = m_space->serial;
        const Callees::Cache& cache = m_cache;
        const CallMaker maker(m_stream, m_thread);
        auto& events = m_chunk.events;
        const size_t earlier = events.size();
        events.resize(earlier + (limit - from) / kRecordSize + 1);
        Event* event = &events[earlier];
        uint8_t* place = m_bytes.data() + from;
        for (const uint8_t* const end = m_bytes.data() + limit; place < end; place += kRecordSize) {
            const Record record{timestamp(load<int64_t>(place)), load<uint64_t>(place + 8)};
            const Callees::CacheEntry* found = cache.find(space, record.address());
            if (!record.isPlainCall() || load<uint64_t>(place) - earliest >= timeSpan || !found) [[unlikely]]
                break;
            maker.make(record, *found, place, *event++);
        }
        events.resize(static_cast<size_t>(event - events.data()));
        return static_cast<size_t>(place - m_bytes.data());
    }

    size_t takeAny(size_t at, size_t limit)
    {
        const Record record = recordAt(at);
        if (!isSound(record))
            return skip(at, limit);
        if (record.kind() == Record::Lost) {
            m_chunk.losses.push_back({m_chunk.events.size(), static_cast<int64_t>(record.address())});
            return at + kRecordSize;
        }
        if (record.kind() == Record::Event)
            return takeEvent(record, at, limit);
        if (!m_spaceTimes.contains(record.time)) {
            std::tie(m_space, m_spaceTimes.end) = m_dictionary.processes.spaceAt(m_thread, record.time);
            m_spaceTimes = TimeRange{record.time, m_spaceTimes.end}.clippedTo(m_dictionary.plausibleTimes);
        }
        const Callees::CacheEntry& found = m_dictionary.callees.at(*m_space, record.address(), m_cache);
        const Callee& callee = *found.callee;
        CallMaker(m_stream, m_thread).make(record, found, &m_bytes[at], m_chunk.events.emplace_back());
        return record.hasPayload() ? takeValues(record, callee, at, limit) : at + kRecordSize;
    }

    /// Where the record after a payload starts, if there is one or the file ends there.
    std::optional<size_t> endOfPayload(size_t start, size_t size) const
    {
        const size_t end = start + (size + 7) / 8 * 8;
        const bool fits = size <= kLongestPayload && end <= m_bytes.size();
        return fits && (end + kRecordSize > m_bytes.size() || isSound(recordAt(end))) ? std::optional(end)
                                                                                      : std::nullopt;
    }

    size_t takeValues(const Record& record, const Callee& callee, size_t at, size_t limit)
    {
        const ValueSpecs& specs = record.kind() == Record::Entry ? callee.arguments : callee.result;
        const size_t start = at + kRecordSize;
        const Bytes rest = m_bytes.subspan(start);
        const auto end = endOfPayload(start, m_dictionary.values.measure(specs, rest));
        if (!end)
            return skip(start, limit, callee.name);
        if (m_values == Values::Print) {
            const size_t offset = m_texts.size();
            m_texts.append(asText(m_bytes.subspan(at, sizeof(CallPayload))));
            m_dictionary.values.print(specs, rest, callee, *m_space, m_texts);
            m_chunk.events.back().size =
                static_cast<uint16_t>(std::min<size_t>(m_texts.size() - offset, UINT16_MAX));
            m_textOffsets.emplace_back(m_chunk.events.size() - 1, offset);
        }
        return *end;
    }

    size_t takeEvent(const Record& record, size_t at, size_t limit)
    {
        const size_t start = at + kRecordSize;
        const uint8_t* payload = m_bytes.data() + start;
        const size_t size = record.hasPayload() ? load<uint16_t>(payload, m_dictionary.bigEndian) : 0;
        const auto end = record.hasPayload() ? endOfPayload(start, 2 + size) : start;
        if (!end)
            return skip(start, limit);
        const uint64_t id = record.address();
        const TypeId type = m_dictionary.types.ofEvent(id);
        std::memcpy(&m_bytes[at], &id, sizeof id);
        if (type == typeId(Type::OtherEvent))
            addEvent(record.time, type, &m_bytes[at], sizeof id);
        else
            addEvent(record.time, type, payload + 2, size);
        return *end;
    }

    size_t skip(size_t from, size_t limit, const std::string& function = "")
    {
        const auto resumes = [&](size_t at) {
            return at + kRecordSize <= m_bytes.size() && recordAt(at).kind() != Record::Lost &&
                   isSound(recordAt(at));
        };
        size_t at = from;
        while (at < limit && !resumes(at))
            at += 8;
        m_chunk.damagedBytes += std::min(at, std::max(from, limit)) - from;
        m_chunk.losses.push_back({m_chunk.events.size()});
        if (!m_firstDamage)
            m_firstDamage = {from, function};
        return at;
    }

    /// Text is longer than the values were, so it goes after the records, and that may move them.
    void attachTexts()
    {
        if (m_texts.empty())
            return;
        const size_t needed = m_bytes.size() + m_texts.size() + Chunk::kPadding;
        if (m_chunk.bytes.size() < needed) {
            std::vector<uint8_t> larger(needed + needed / 4);
            std::ranges::copy(m_bytes, larger.begin());
            for (Event& event : m_chunk.events)
                event.payload = larger.data() + (event.payload - m_bytes.data());
            m_chunk.bytes = std::move(larger);
        }
        uint8_t* const texts = m_chunk.bytes.data() + m_bytes.size();
        std::ranges::copy(asBytes(m_texts), texts);
        for (const auto& [event, offset] : m_textOffsets)
            m_chunk.events[event].payload = texts + offset;
    }

    static Callees::Cache& threadCache()
    {
        thread_local const auto cache = std::make_unique<Callees::Cache>();
        return *cache;
    }

    const Dictionary& m_dictionary;
    Pid m_thread;
    StreamId m_stream;
    Chunk& m_chunk;
    std::span<uint8_t> m_bytes;
    Values m_values;

    Callees::Cache& m_cache = threadCache();
    const AddressSpace* m_space = nullptr;
    TimeRange m_spaceTimes{kMinTime, kMinTime};
    std::string m_texts;
    std::vector<std::pair<size_t, size_t>> m_textOffsets;
    std::optional<std::pair<size_t, std::string>> m_firstDamage;
};

} // namespace

TaskFile::TaskFile(const Folder& folder, std::string name, Pid thread, const Dictionary& dictionary)
    : Source(folder, std::move(name)), m_thread(thread), m_dictionary(dictionary)
{
}

std::optional<std::string> TaskFile::findChunks(bool mayHavePayloads, size_t mostChunks,
                                                const Progress& progress)
{
    std::optional<std::string> warning;
    if (!mayHavePayloads && size() % kRecordSize == 0) {
        addChunksOf(kChunkSize);
        return warning;
    }
    Chunk chunk;
    for (uint64_t start = 0; start < size();) {
        progress.check();
        if (chunkCount() == mostChunks) {
            endAt(start);
            break;
        }
        addChunk(start);
        const size_t fetched = fetch(start, kChunkSize + kOverhang, chunk);
        Walker walker(m_dictionary, m_thread, {}, chunk, fetched, Walker::Values::Skip);
        const size_t length = walker.walk(std::min<uint64_t>(kChunkSize, size() - start));
        if (const auto& damage = walker.firstDamage(); damage && !warning) {
            warning = fmt::format("{} is cut or damaged at byte {}{}.", name(), start + damage->first,
                                  damage->second.empty() ? "" : ", in the values of " + damage->second);
        }
        start += length;
    }
    return warning;
}

void TaskFile::read(StreamId stream, size_t index, Chunk& into) const
{
    // The record after the chunk vouches for its last payload.
    const size_t fetched = fetch(chunkStart(index), chunkSize(index) + kRecordSize, into);
    Walker(m_dictionary, m_thread, stream, into, fetched, Walker::Values::Print).walk(chunkSize(index));
}

} // namespace tracefin::uftrace
