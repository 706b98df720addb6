#include "model/transcode/run.h"

#include "model/base/failure.h"
#include "model/base/parallel.h"

#include <queue>

namespace tracefin::transcode {
namespace {

// Small enough that a chunk is still in the cache when the analyses get it.
constexpr size_t kChunkRecords = 1024;
constexpr size_t kChunkBytes = 128 << 10;

uint16_t asTie(size_t count)
{
    return static_cast<uint16_t>(std::min<size_t>(count, UINT16_MAX));
}

/// Merges runs, and reads each chunk only once the merge has come to its time.
class Merge {
public:
    Merge(File& file, const std::vector<Run>& runs, const std::vector<size_t>& chosen) : m_file(file)
    {
        for (const size_t run : chosen) {
            for (const ChunkPlace& place : runs[run].chunks) {
                m_next.emplace(place.first, run, 0, m_cursors.size());
                m_cursors.push_back({place});
            }
        }
    }

    void into(RunWriter& out, const Progress& progress)
    {
        while (!m_next.empty()) {
            const auto [time, run, tie, index] = m_next.top();
            m_next.pop();
            Cursor& cursor = m_cursors[index];
            if (cursor.bytes.empty()) {
                progress.check();
                cursor.bytes.resize(cursor.place.size);
                if (m_file.read(cursor.place.offset, cursor.bytes.data(), cursor.place.size) <
                    cursor.place.size)
                    throw Failure("its temporary file cannot be read back.");
            } else {
                out.add(StreamKey{cursor.place.stream}, &cursor.bytes[cursor.position]);
                cursor.position += RecordHead::at(&cursor.bytes[cursor.position]).size;
            }
            if (cursor.position < cursor.place.size) {
                const auto head = RecordHead::at(&cursor.bytes[cursor.position]);
                m_next.emplace(head.time, run, head.tie, index);
            } else {
                cursor.bytes = std::vector<uint8_t>();
            }
        }
    }

private:
    struct Cursor {
        ChunkPlace place;
        std::vector<uint8_t> bytes;
        size_t position = 0;
    };
    using Key = std::tuple<Timestamp, size_t, uint16_t, size_t>; // Time, run, tie, cursor.

    File& m_file;
    std::vector<Cursor> m_cursors;
    std::priority_queue<Key, std::vector<Key>, std::greater<>> m_next;
};

/// Adds to `groups` the runs that cannot simply follow each other, earliest group first.
void groupOverlapping(const std::vector<Run>& runs, std::vector<size_t> chosen,
                      std::vector<std::vector<size_t>>& groups)
{
    std::ranges::stable_sort(chosen, {}, [&](size_t run) { return runs[run].first; });
    std::optional<std::pair<Timestamp, size_t>> reached;
    for (const size_t run : chosen) {
        if (!reached || *reached < std::pair(runs[run].first, run))
            groups.emplace_back();
        groups.back().push_back(run);
        reached = std::max(reached, std::optional(std::pair(runs[run].last, run)));
    }
}

/// Where the order across streams does not matter, only chunks of one stream can be in each other's way.
std::vector<Run> oneRunEachChunk(const std::vector<Run>& runs)
{
    std::vector<Run> split;
    for (const Run& run : runs) {
        for (const ChunkPlace& place : run.chunks)
            split.push_back({{place}, place.first, place.last});
    }
    return split;
}

/// Events of one time may be spread over several runs, each of which has numbered them from 0.
void carryTies(std::vector<Run>& runs)
{
    for (size_t index = 1; index < runs.size(); ++index) {
        Run& run = runs[index];
        const size_t earlier = runs[index - 1].last == run.first ? runs[index - 1].lastTies : 0;
        for (ChunkPlace& place : run.chunks)
            place.earlierTies = place.first == run.first ? asTie(earlier) : uint16_t{0};
        if (run.last == run.first)
            run.lastTies += earlier;
    }
}

} // namespace

RunWriter::RunWriter(File& file, bool numbersTies) : m_file(file), m_numbersTies(numbersTies) {}

void RunWriter::add(StreamKey stream, const uint8_t* record)
{
    const auto head = RecordHead::at(record);
    m_run.first = std::min(m_run.first, head.time);
    m_run.lastTies = std::exchange(m_run.last, head.time) == head.time ? m_run.lastTies + 1 : 1;

    if (slot(stream) >= m_open.size()) [[unlikely]]
        m_open.resize(slot(stream) + 1);
    OpenChunk& chunk = m_open[slot(stream)];
    ChunkPlace& place = chunk.place;
    if (chunk.records++ == 0)
        place = {.first = head.time, .stream = raw(stream)};
    if (place.size + head.size > chunk.bytes.size()) [[unlikely]]
        chunk.bytes.resize(size_t{2} * (place.size + head.size));

    uint8_t* copy = chunk.bytes.data() + place.size;
    const uint16_t tie = asTie(m_numbersTies ? m_run.lastTies - 1 : 0);
    std::memcpy(copy, record, head.size);
    std::memcpy(copy + offsetof(RecordHead, tie), &tie, sizeof tie);
    place.size += head.size;
    place.slotCount += head.slotCount;
    place.last = head.time;
    if (chunk.records == kChunkRecords || place.size + place.slotCount * TaggedSlot::kSize >= kChunkBytes)
        close(chunk);
}

void RunWriter::close(OpenChunk& chunk)
{
    chunk.place.offset = m_file.append(asText({chunk.bytes.data(), chunk.place.size}));
    m_run.chunks.push_back(chunk.place);
    chunk.records = 0;
}

Run RunWriter::finish()
{
    for (OpenChunk& chunk : m_open) {
        if (chunk.records > 0)
            close(chunk);
    }
    return std::exchange(m_run, {});
}

std::vector<ChunkPlace> putInOrder(File& file, std::vector<Run> runs, bool numbersTies, Progress& progress)
{
    if (!numbersTies)
        runs = oneRunEachChunk(runs);
    std::map<uint16_t, std::vector<size_t>> rivals;
    for (size_t run = 0; run < runs.size(); ++run)
        rivals[numbersTies ? uint16_t{0} : runs[run].chunks.front().stream].push_back(run);
    std::vector<std::vector<size_t>> groups;
    for (auto& [stream, chosen] : rivals)
        groupOverlapping(runs, std::move(chosen), groups);

    std::vector<Run> ordered(groups.size());
    parallelFor(groups.size(), [&](size_t index) {
        if (groups[index].size() == 1) {
            ordered[index] = std::move(runs[groups[index].front()]);
            return;
        }
        RunWriter out(file, numbersTies);
        Merge(file, runs, groups[index]).into(out, progress);
        ordered[index] = out.finish();
    });
    if (numbersTies)
        carryTies(ordered);

    std::vector<ChunkPlace> chunks;
    for (const Run& run : ordered)
        chunks.insert(chunks.end(), run.chunks.begin(), run.chunks.end());
    return chunks;
}

} // namespace tracefin::transcode
