#include "model/formats/uftrace/side_files.h"

#include "model/base/text.h"
#include "model/formats/uftrace/event_types.h"

namespace tracefin::uftrace {
namespace {

constexpr size_t kSideChunkSize = 32 << 10;

// A perf record starts with type, flags and size, and ends with pid, tid and time.
constexpr size_t kPerfHeadSize = 8;
constexpr size_t kPerfTailSize = 16;
constexpr size_t kLongestPerfRecord = 4096;
enum PerfType : uint32_t { PerfLost = 2, PerfName = 3, PerfExit = 4, PerfFork = 7, PerfSwitch = 14 };
constexpr uint16_t kSwitchOut = 0x2000;
constexpr uint16_t kPreempted = 0x4000;

/// Gives `event` the type, thread and payload of a perf record. False if the record is of no interest.
bool adoptPerfRecord(std::span<uint8_t> record, bool bigEndian, Event& event)
{
    const auto type = load<uint32_t>(record.data(), bigEndian);
    const auto flags = load<uint16_t>(&record[4], bigEndian);
    const auto body = record.subspan(kPerfHeadSize, record.size() - kPerfHeadSize - kPerfTailSize);
    if (type == PerfSwitch) {
        event.type = typeId(flags & kSwitchOut ? Type::SchedOut : Type::SchedIn);
        record[0] = (flags & kPreempted) != 0;
        event.size = 1;
    } else if (type == PerfName && body.size() > 8) {
        event.type = typeId(Type::TaskName);
        event.pid = Pid{load<int32_t>(&body[4], bigEndian)};
        event.payload = &body[8];
        event.size = static_cast<uint16_t>(body.size() - 8);
    } else if ((type == PerfFork || type == PerfExit) && body.size() >= 16) {
        event.type = typeId(type == PerfFork ? Type::TaskNew : Type::TaskExit);
        event.pid = Pid{load<int32_t>(&body[8], bigEndian)};
    } else {
        return false;
    }
    return true;
}

} // namespace

PerfFile::PerfFile(const Folder& folder, std::string name, bool bigEndian, TimeRange plausibleTimes)
    : Source(folder, std::move(name)), m_bigEndian(bigEndian), m_plausibleTimes(plausibleTimes)
{
}

size_t PerfFile::walk(StreamId stream, size_t size, size_t limit, Chunk& chunk) const
{
    size_t at = 0;
    while (at < limit) {
        uint8_t* const record = chunk.bytes.data() + at;
        const size_t length = at + kPerfHeadSize <= size ? load<uint16_t>(record + 6, m_bigEndian) : 0;
        const bool fits = length >= kPerfHeadSize + kPerfTailSize && length <= kLongestPerfRecord &&
                          length % 8 == 0 && at + length <= size;
        const Timestamp time = fits ? timestamp(load<int64_t>(record + length - 8, m_bigEndian)) : kMaxTime;
        if (!m_plausibleTimes.contains(time)) {
            chunk.damagedBytes += std::min<size_t>(8, limit - at);
            chunk.losses.push_back({chunk.events.size()});
            at += 8;
            continue;
        }
        Event event{.time = time,
                    .payload = record,
                    .stream = stream,
                    .pid = Pid{load<int32_t>(record + length - 12, m_bigEndian)}};
        if (load<uint32_t>(record, m_bigEndian) == PerfLost)
            chunk.losses.push_back(
                {chunk.events.size(), load<uint64_t>(record + 16, m_bigEndian) & 0xffffffff});
        else if (adoptPerfRecord({record, length}, m_bigEndian, event))
            chunk.events.push_back(event);
        at += length;
    }
    return at;
}

void PerfFile::findChunks(Names& names, const Progress& progress)
{
    Chunk chunk;
    for (uint64_t start = 0; start < size();) {
        progress.check();
        addChunk(start);
        const size_t fetched = fetch(start, kSideChunkSize + kLongestPerfRecord, chunk);
        start += walk({}, fetched, std::min<uint64_t>(kSideChunkSize, size() - start), chunk);
        for (const Event& event : chunk.events) {
            std::string_view name = asText({event.payload, event.size});
            if (event.type == typeId(Type::TaskName) && names[event.pid].first <= event.time)
                names[event.pid] = {event.time, std::string(takeUntil(name, '\0'))};
        }
    }
}

void PerfFile::read(StreamId stream, size_t index, Chunk& into) const
{
    walk(stream, fetch(chunkStart(index), chunkSize(index), into), chunkSize(index), into);
}

KernelFile::KernelFile(const Folder& folder, std::string name, const PageLayout& layout)
    : Source(folder, std::move(name)), m_layout(layout)
{
    addChunksOf(std::max<size_t>(kSideChunkSize / layout.pageSize, 1) * layout.pageSize);
}

void KernelFile::read(StreamId stream, size_t index, Chunk& into) const
{
    const size_t fetched = fetch(chunkStart(index), chunkSize(index), into);
    walkPages(m_layout, stream, fetched, std::nullopt, into);
    if (const size_t missing = chunkSize(index) - fetched / m_layout.pageSize * m_layout.pageSize) {
        into.damagedBytes += missing;
        into.losses.push_back({into.events.size()});
    }
}

ExternalFile::ExternalFile(const Folder& folder, std::string name, Pid thread)
    : Source(folder, std::move(name)), m_thread(thread)
{
    addChunksOf(size());
}

void ExternalFile::read(StreamId stream, size_t /*index*/, Chunk& into) const
{
    const size_t fetched = fetch(0, size(), into);
    for (std::string_view rest = asText({into.bytes.data(), fetched}); !rest.empty();) {
        std::string_view line = trimmed(takeUntil(rest, '\n'));
        const auto time = parseTime(takeUntil(line, ' '), Timestamp{});
        line = trimmed(line).substr(0, UINT16_MAX);
        if (time && !line.empty())
            into.events.push_back({.time = *time,
                                   .payload = asBytes(line).data(),
                                   .size = static_cast<uint16_t>(line.size()),
                                   .stream = stream,
                                   .type = typeId(Type::External),
                                   .pid = m_thread});
    }
    std::ranges::stable_sort(into.events, {}, &Event::time);
}

} // namespace tracefin::uftrace
