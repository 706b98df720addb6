#include "model/formats/tracedat/chunk_finder.h"

#include "model/base/text.h"

namespace tracefin::tracedat {
namespace {

constexpr uint32_t kPlainChunkSize = 128 << 10;
constexpr uint32_t kLargestChunk = 32 << 20;
constexpr size_t kChunkHeaderSize = 8;
/// The header, and enough of the data to recognise it.
constexpr size_t kProbeSize = kChunkHeaderSize + 4;

/// Compressed CPU data is a count, then chunks that each start with their two sizes. There is no index.
class ChunkWalk {
public:
    ChunkWalk(const DatRecording& recording, const CpuData& data)
        : m_file(*recording.file), m_bigEndian(recording.layout.bigEndian), m_data(data)
    {
    }

    uint32_t countAt(uint64_t offset) const
    {
        std::array<char, 4> bytes{};
        m_file.read(offset, bytes.data(), bytes.size());
        return load<uint32_t>(bytes.data(), m_bigEndian);
    }

    std::optional<ChunkPlace> chunkAt(uint64_t offset) const
    {
        std::array<char, kProbeSize> bytes{};
        return parse({bytes.data(), m_file.read(offset, bytes.data(), bytes.size())}, offset);
    }

    /// Searches for the next sound header, after a damaged one.
    uint64_t resynchronise(uint64_t from, uint64_t end) const
    {
        constexpr size_t kWindow = 256 << 10;
        for (; from < end; from += kWindow) {
            const std::string window = m_file.read(from, kWindow + kProbeSize);
            for (size_t at = 0; at < std::min({kWindow, window.size(), end - from}); ++at) {
                if (parse(std::string_view(window).substr(at), from + at))
                    return from + at;
            }
        }
        return end;
    }

private:
    std::optional<ChunkPlace> parse(std::string_view bytes, uint64_t offset) const
    {
        if (bytes.size() < kProbeSize || !startsFrame(m_data.compression, bytes.substr(kChunkHeaderSize)))
            return std::nullopt;
        const ChunkPlace place{offset + kChunkHeaderSize, load<uint32_t>(bytes.data(), m_bigEndian),
                               load<uint32_t>(bytes.data() + 4, m_bigEndian)};
        const bool sound = place.size > 0 && place.size <= kLargestChunk &&
                           place.size % m_data.pageSize == 0 && place.storedSize > 0 &&
                           place.storedSize < 2 * place.size;
        return sound ? std::optional(place) : std::nullopt;
    }

    const File& m_file;
    bool m_bigEndian;
    const CpuData& m_data;
};

void findPlainChunks(CpuData& data, uint64_t end, size_t mostChunks)
{
    const uint32_t step = std::max(kPlainChunkSize / data.pageSize, 1U) * data.pageSize;
    for (uint64_t at = data.offset; at + data.pageSize <= end && data.chunks.size() < mostChunks;
         at += step) {
        const auto size =
            static_cast<uint32_t>(std::min<uint64_t>(step, (end - at) / data.pageSize * data.pageSize));
        data.chunks.push_back({at, size, size});
    }
}

void findPackedChunks(const ChunkWalk& walk, CpuData& data, uint64_t end, size_t mostChunks,
                      const Progress& progress)
{
    // Going by the size rather than the count survives damage to either. Some writers leave the count's
    // four bytes out of the size, so the last chunk may end that much later.
    for (uint64_t at = data.offset + 4; at + kProbeSize <= end && data.chunks.size() < mostChunks;) {
        progress.check();
        if (const auto place = walk.chunkAt(at)) {
            data.chunks.push_back(*place);
            at = place->offset + place->storedSize;
            continue;
        }
        const uint64_t next = walk.resynchronise(at + 1, end);
        data.chunks.push_back({at, static_cast<uint32_t>(std::min<uint64_t>(next - at, UINT32_MAX)), 0});
        at = next;
    }
}

/// Only CPU n runs "swapper/n", so the first pages of a stream with switches tell whose it is.
std::optional<Cpu> cpuByIdleTask(const DatRecording& recording, StreamId stream)
{
    const EventType* type = recording.schema.find("sched_switch");
    Chunk chunk;
    for (size_t index = 0; type && index < recording.cpus[slot(stream)].chunks.size(); ++index) {
        recording.read(stream, index, chunk);
        for (const Event& event : chunk.events) {
            if (event.type != type->id() || type->field("next_pid").integer(event, -1) != 0)
                continue;
            if (const auto cpu = parseInteger(after(type->field("next_comm").text(event), "swapper/"));
                cpu && *cpu >= 0 && *cpu < kMostCpus)
                return static_cast<Cpu>(*cpu);
        }
    }
    return std::nullopt;
}

/// Returns where the CPU's data that starts at `start` ends, which may be past the end of the file.
uint64_t endOfCpu(const DatRecording& recording, const CpuData& region, uint64_t start)
{
    if (region.compression == Compression::None) {
        // Time starts over where the next CPU's pages begin.
        uint64_t previous = 0;
        for (; start + region.pageSize <= std::min(region.offset + region.size, recording.file->size());
             start += region.pageSize) {
            const auto time =
                Cursor(recording.file->read(start, 8), recording.layout.bigEndian).number<uint64_t>();
            if (time < std::exchange(previous, time))
                break;
        }
        return start;
    }
    const ChunkWalk walk(recording, region);
    uint64_t at = start + 4;
    for (uint32_t count = walk.countAt(start); count > 0; --count) {
        const auto place = walk.chunkAt(at);
        if (!place)
            return at + kProbeSize > recording.file->size() ? at + kProbeSize : at;
        at = place->offset + place->storedSize;
    }
    return at;
}

} // namespace

void findChunks(const DatRecording& recording, CpuData& data, size_t mostChunks, const Progress& progress)
{
    const uint64_t fileSize = recording.file->size();
    const uint64_t present = std::min(data.size, fileSize - std::min(data.offset, fileSize));
    data.missing = data.size - present;
    data.chunks.clear();
    if (present > 0 && data.compression == Compression::None)
        findPlainChunks(data, data.offset + present, mostChunks);
    else if (present > 0)
        findPackedChunks(ChunkWalk(recording, data), data, data.offset + present, mostChunks, progress);
    // An empty chunk carries the news of the cut to the analyses.
    if (data.missing > 0 && data.chunks.empty())
        data.chunks.emplace_back();
}

void salvageCpus(DatRecording& recording, const CpuData& region)
{
    constexpr size_t kChunksSampled = 16;
    const auto aligned = [&](uint64_t offset) {
        return (offset + region.pageSize - 1) / region.pageSize * region.pageSize;
    };
    const uint64_t end = std::min(region.offset + region.size, recording.file->size());
    int32_t nextCpu = 0;
    for (uint64_t start = aligned(region.offset);
         start < end && nextCpu < kMostCpus && recording.cpus.size() < kMostStreams;) {
        CpuData data = region;
        data.offset = start;
        data.size = endOfCpu(recording, region, start) - start;
        start = aligned(start + std::max<uint64_t>(data.size, 1));
        if (data.size <= kProbeSize)
            continue;
        findChunks(recording, data, kChunksSampled, Progress());
        recording.cpus.push_back(std::move(data));
        const auto hint = cpuByIdleTask(recording, static_cast<StreamId>(recording.cpus.size() - 1));
        recording.cpus.back().cpu = std::max(hint.value_or(Cpu{0}), Cpu{nextCpu});
        nextCpu = raw(recording.cpus.back().cpu) + 1;
    }
    // Whatever followed the cut is unknown, not idle.
    if (region.offset + region.size > end && nextCpu > 0)
        recording.cpus.back().size =
            std::max(recording.cpus.back().size, end + 1 - recording.cpus.back().offset);
}

} // namespace tracefin::tracedat
