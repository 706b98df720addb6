#include "model/formats/common/run.h"

#include "model/base/failure.h"
#include "model/base/parallel.h"

#include <numeric>

namespace tracefin::transcode {
namespace {

// Small enough that a chunk is still in the cache when the analyses get it.
constexpr size_t kChunkRecords = 1024;
constexpr size_t kChunkBytes = 128 << 10;
/// With thousands of streams, each piece of the input holds only a few events of each.
constexpr size_t kSmallChunkBytes = 4 << 10;

uint16_t asTie(size_t count)
{
    return static_cast<uint16_t>(std::min<size_t>(count, UINT16_MAX));
}

/// Merges what some runs have within a stretch of time. It reads each chunk only once it has come to its
/// time.
class Merge {
public:
    Merge(const Spill& spill, const std::vector<Run>& runs, const std::vector<size_t>& chosen,
          TimeRange range)
        : m_spill(spill), m_range(range)
    {
        for (const size_t run : chosen) {
            for (const ChunkPlace& place : runs[run].chunks) {
                if (place.last >= range.start && place.first < range.end)
                    m_cursors.push_back({place, run});
            }
        }
    }

    void into(RunWriter& out, const Progress& progress)
    {
        std::vector<size_t> unread(m_cursors.size());
        std::iota(unread.begin(), unread.end(), 0);
        std::ranges::sort(unread, std::greater(), [&](size_t index) { return m_cursors[index].place.first; });
        while (!unread.empty() || !m_next.empty()) {
            if (!unread.empty() &&
                (m_next.empty() || m_cursors[unread.back()].place.first <= m_next.front().time)) {
                progress.check();
                open(unread.back());
                unread.pop_back();
                continue;
            }
            const size_t index = m_next.front().cursor;
            Cursor& cursor = m_cursors[index];
            out.add(StreamKey{cursor.place.stream}, &cursor.bytes[cursor.position]);
            cursor.position += RecordHead::at(&cursor.bytes[cursor.position]).size;
            if (const auto key = keyOf(index)) {
                replaceFront(*key);
            } else {
                std::ranges::pop_heap(m_next, std::greater());
                m_next.pop_back();
            }
        }
    }

private:
    struct Cursor {
        ChunkPlace place;
        size_t run = 0;
        std::vector<uint8_t> bytes;
        size_t position = 0;
    };
    struct Key {
        Timestamp time;
        uint32_t run = 0;
        uint16_t tie = 0;
        uint32_t cursor = 0;

        auto operator<=>(const Key&) const = default;
    };

    void open(size_t index)
    {
        Cursor& cursor = m_cursors[index];
        cursor.bytes.resize(cursor.place.size);
        if (m_spill.read(cursor.place.offset, cursor.bytes.data(), cursor.place.size) < cursor.place.size)
            throw Failure("its temporary file cannot be read back.");
        for (auto head = RecordHead::at(cursor.bytes.data()); head.time < m_range.start;
             head = RecordHead::at(&cursor.bytes[cursor.position]))
            cursor.position += head.size;
        if (const auto key = keyOf(index)) {
            m_next.push_back(*key);
            std::ranges::push_heap(m_next, std::greater());
        }
    }

    /// Lets go of a chunk that has nothing more to give.
    std::optional<Key> keyOf(size_t index)
    {
        Cursor& cursor = m_cursors[index];
        if (cursor.position < cursor.place.size) {
            if (const auto head = RecordHead::at(&cursor.bytes[cursor.position]); head.time < m_range.end)
                return Key{head.time, static_cast<uint32_t>(cursor.run), head.tie,
                           static_cast<uint32_t>(index)};
        }
        cursor.bytes = std::vector<uint8_t>();
        return std::nullopt;
    }

    /// Half the work of a pop and a push, and less where one run stays in front.
    void replaceFront(const Key& key)
    {
        size_t hole = 0;
        for (size_t child = 1; child < m_next.size(); hole = child, child = 2 * child + 1) {
            child += child + 1 < m_next.size() && m_next[child + 1] < m_next[child];
            if (key < m_next[child])
                break;
            m_next[hole] = m_next[child];
        }
        m_next[hole] = key;
    }

    const Spill& m_spill;
    TimeRange m_range;
    std::vector<Cursor> m_cursors;
    /// A heap of the chunks that are open, the earliest in front.
    std::vector<Key> m_next;
};

/// Cuts the time of some runs into stretches that can be merged side by side.
std::vector<TimeRange> stretchesOf(const std::vector<Run>& runs, const std::vector<size_t>& chosen)
{
    // A chunk that spans a cut is read on both sides, so stretches must be long.
    constexpr size_t kChunksPerStretch = 512;
    constexpr size_t kMostStretches = 32;
    std::vector<Timestamp> starts;
    for (const size_t run : chosen)
        std::ranges::transform(runs[run].chunks, std::back_inserter(starts), &ChunkPlace::first);
    std::ranges::sort(starts);
    const size_t step = std::max(kChunksPerStretch, starts.size() / kMostStretches);
    std::vector<TimeRange> stretches{TimeRange()};
    for (size_t index = step; index < starts.size(); index += step) {
        stretches.back().end = starts[index];
        stretches.push_back({starts[index], kMaxTime});
    }
    return stretches;
}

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

/// Joins each stream's small chunks, since every later pass has a cost for each chunk, whatever its size.
class ChunkJoiner {
public:
    explicit ChunkJoiner(Spill& spill) : m_spill(spill) {}

    /// Each stream's in order.
    void add(const ChunkPlace& place)
    {
        m_open.resize(std::max<size_t>(m_open.size(), place.stream + 1));
        Joined& joined = m_open[place.stream];
        const bool staysApart = place.size >= kSmallChunkBytes || place.earlierTies > 0;
        if (staysApart || joined.bytes.size() >= kSmallChunkBytes)
            close(joined);
        if (staysApart)
            return m_chunks.push_back(place);
        if (joined.bytes.empty()) {
            joined.place = place;
        } else {
            joined.place.last = place.last;
            joined.place.slotCount += place.slotCount;
        }
        joined.bytes += bytesOf(place);
    }

    std::vector<ChunkPlace> finish()
    {
        for (Joined& joined : m_open)
            close(joined);
        return std::move(m_chunks);
    }

private:
    struct Joined {
        ChunkPlace place;
        std::string bytes;
    };

    /// The small chunks of a run lie one after the other, so one read serves many.
    std::string_view bytesOf(const ChunkPlace& place)
    {
        if (place.offset != m_nextOffset || place.size > m_unread.size()) {
            m_window.resize(4 * kSmallChunkBytes);
            m_unread = {m_window.data(), m_spill.read(place.offset, m_window.data(), m_window.size())};
        }
        if (place.size > m_unread.size())
            throw Failure("its temporary file cannot be read back.");
        m_nextOffset = Spill::advanced(place.offset, place.size);
        return std::exchange(m_unread, m_unread.substr(place.size)).substr(0, place.size);
    }

    void close(Joined& joined)
    {
        if (joined.bytes.empty())
            return;
        if (joined.bytes.size() != joined.place.size)
            joined.place.offset = m_spill.append(joined.bytes);
        joined.place.size = static_cast<uint32_t>(joined.bytes.size());
        m_chunks.push_back(joined.place);
        joined.bytes.clear();
    }

    Spill& m_spill;
    std::vector<Joined> m_open;
    std::vector<ChunkPlace> m_chunks;
    std::string m_window;
    std::string_view m_unread;
    uint64_t m_nextOffset = 0;
};

} // namespace

RunWriter::RunWriter(Spill& spill, bool numbersTies) : m_spill(spill), m_numbersTies(numbersTies) {}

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
    store(copy + offsetof(RecordHead, tie), tie);
    place.size += head.size;
    place.slotCount += head.slotCount;
    place.last = head.time;
    if (chunk.records == kChunkRecords || place.size + place.slotCount * TaggedSlot::kSize >= kChunkBytes)
        close(chunk);
}

void RunWriter::close(OpenChunk& chunk)
{
    chunk.place.offset = m_spill.append(asText({chunk.bytes.data(), chunk.place.size}));
    m_run.chunks.push_back(chunk.place);
    chunk.records = 0;
}

Run RunWriter::finish()
{
    // Small chunks share one write.
    std::string small;
    for (OpenChunk& chunk : m_open) {
        if (chunk.records > 0 && chunk.place.size >= kSmallChunkBytes)
            close(chunk);
        else if (chunk.records > 0)
            small += asText({chunk.bytes.data(), chunk.place.size});
    }
    uint64_t offset = small.empty() ? 0 : m_spill.append(small);
    for (OpenChunk& chunk : m_open) {
        if (std::exchange(chunk.records, 0) == 0)
            continue;
        chunk.place.offset = std::exchange(offset, Spill::advanced(offset, chunk.place.size));
        m_run.chunks.push_back(chunk.place);
    }
    return std::exchange(m_run, {});
}

std::vector<ChunkPlace> putInOrder(Spill& spill, std::vector<Run> runs, bool numbersTies, Progress& progress)
{
    if (!numbersTies)
        runs = oneRunEachChunk(runs);
    std::map<uint16_t, std::vector<size_t>> rivals;
    for (size_t run = 0; run < runs.size(); ++run)
        rivals[numbersTies ? uint16_t{0} : runs[run].chunks.front().stream].push_back(run);
    std::vector<std::vector<size_t>> groups;
    for (auto& [stream, chosen] : rivals)
        groupOverlapping(runs, std::move(chosen), groups);

    std::vector<std::pair<const std::vector<size_t>*, TimeRange>> jobs;
    for (const auto& group : groups) {
        for (const TimeRange stretch :
             group.size() == 1 ? std::vector{TimeRange()} : stretchesOf(runs, group))
            jobs.emplace_back(&group, stretch);
    }
    std::vector<Run> ordered(jobs.size());
    parallelFor(jobs.size(), [&](size_t index) {
        const auto& [group, stretch] = jobs[index];
        if (group->size() == 1) {
            ordered[index] = std::move(runs[group->front()]);
            return;
        }
        RunWriter out(spill, numbersTies);
        Merge(spill, runs, *group, stretch).into(out, progress);
        ordered[index] = out.finish();
    });
    std::erase_if(ordered, [](const Run& run) { return run.chunks.empty(); });
    if (numbersTies)
        carryTies(ordered);

    ChunkJoiner joiner(spill);
    for (const Run& run : ordered) {
        progress.check();
        for (const ChunkPlace& place : run.chunks)
            joiner.add(place);
    }
    return joiner.finish();
}

} // namespace tracefin::transcode
