#include "model/load/chunk_selection.h"

#include "model/base/file.h"
#include "model/base/file_backing.h"
#include "model/base/memory.h"
#include "model/base/text.h"

#include <fmt/core.h>

#include <cmath>

namespace tracefin {
namespace {

/// The index and the tracks, as measured on scheduler traces, which have the most tracks.
constexpr double kBytesPerEvent = 14;
constexpr double kBytesForAnyTrace = 100e6;

size_t chunksIn(const Recording& recording)
{
    size_t total = 0;
    for (const StreamInfo& stream : recording.streams)
        total += stream.chunkCount;
    return total;
}

bool isWanted(const StreamInfo& stream, const LoadLimits& limits)
{
    return !limits.cpus || !stream.cpu || limits.cpus->contains(*stream.cpu);
}

/// The first chunk whose events pass a test that, once passed, all later chunks pass too.
size_t firstChunkWhere(const Recording& recording, StreamId stream,
                       const std::function<bool(std::span<const Event>)>& holds)
{
    Chunk chunk;
    size_t low = 0;
    for (size_t high = recording.streams[slot(stream)].chunkCount; low < high;) {
        const size_t middle = low + (high - low) / 2;
        // A damaged chunk says nothing, so the next sound one speaks for it.
        size_t sound = middle;
        do
            recording.read(stream, sound, chunk);
        while (chunk.events.empty() && ++sound < high);
        if (chunk.events.empty() || holds(chunk.events))
            high = middle;
        else
            low = sound + 1;
    }
    return low;
}

} // namespace

MemoryEstimate::MemoryEstimate(std::shared_ptr<const Recording> recording)
    : m_recording(std::move(recording)), m_free(freeMemory())
{
    Chunk chunk;
    for (size_t stream = 0; stream < m_recording->streams.size(); ++stream) {
        const size_t count = m_recording->streams[stream].chunkCount;
        const std::set<size_t> samples =
            count == 0 ? std::set<size_t>() : std::set{size_t{0}, count / 3, 2 * count / 3, count - 1};
        double events = 0;
        for (const size_t index : samples) {
            m_recording->read(static_cast<StreamId>(stream), index, chunk);
            if (!chunk.events.empty())
                m_range = {std::min(m_range.start, chunk.events.front().time),
                           std::max(m_range.end, chunk.events.back().time)};
            // The last is mostly short, and stands for itself alone.
            const double weight =
                index + 1 == count ? 1
                                   : static_cast<double>(count - 1) / static_cast<double>(samples.size() - 1);
            events += weight * static_cast<double>(chunk.events.size());
        }
        m_events.push_back(events);
    }
    if (m_range.start == kMaxTime)
        m_range = {Timestamp{}, Timestamp{}};
}

double MemoryEstimate::eventsIn(const LoadLimits& limits) const
{
    double events = 0;
    for (size_t stream = 0; stream < m_events.size(); ++stream)
        events += isWanted(m_recording->streams[stream], limits) ? m_events[stream] : 0;
    return m_range.empty() ? events
                           : events * share(m_range.clippedTo(limits.range).length(), m_range.length());
}

uint64_t MemoryEstimate::bytesFor(const LoadLimits& limits) const
{
    return static_cast<uint64_t>(kBytesForAnyTrace + kBytesPerEvent * eventsIn(limits));
}

bool MemoryEstimate::fitsInFiles() const
{
    return bytesFor({}) <= FileBacking::room();
}

std::string MemoryEstimate::obstacleToFiles() const
{
    if (fitsInFiles())
        return {};
    if (bytesFor({}) > freeAddresses())
        return " Files could hold them, but ulimit -v counts those too.";
    return fmt::format(" Files could hold them, but {} has only {} free; TMPDIR names another folder.",
                       printable(temporaryFolder()), formatBytes(FileBacking::room()));
}

Duration MemoryEstimate::longestThatFits(const LoadLimits& limits) const
{
    // Less than could, since events are never spread quite evenly.
    constexpr double kCaution = 0.9;
    const double room = std::max(static_cast<double>(m_free) - kBytesForAnyTrace, 0.0) / kBytesPerEvent;
    return scaled(m_range.length(),
                  std::min(kCaution * room / std::max(eventsIn({.cpus = limits.cpus}), 1.0), 1.0));
}

std::string MemoryEstimate::shortfall(const LoadLimits& limits) const
{
    const double events = std::max(eventsIn(limits), 1.0);
    const double unit = std::pow(10, std::max(std::floor(std::log10(events)) - 1, 0.0));
    return fmt::format("{} {} or so events {}need about {} of memory, and only {} are free",
                       eventsIn(limits) < eventsIn({}) ? "the" : "its",
                       withCommas(std::llround(std::round(events / unit) * unit)),
                       eventsIn(limits) < eventsIn({}) ? "that were asked for " : "",
                       formatBytes(bytesFor(limits)), formatBytes(m_free));
}

ChunkSelection MemoryEstimate::chunksFor(const LoadLimits& limits) const
{
    ChunkSelection part{.start = m_range.start,
                        .warning = "Only a part is loaded, since " + shortfall() +
                                   ". A delay that reaches outside that part is not a finding."};
    for (size_t index = 0; index < m_recording->streams.size(); ++index) {
        const auto stream = static_cast<StreamId>(index);
        ChunkSelection::Chunks& chunks = part.chunks.emplace_back();
        if (!isWanted(m_recording->streams[index], limits))
            continue;
        // One more at each end, which tells what was running when the range began and how that ended.
        const size_t first = firstChunkWhere(*m_recording, stream, [&](const auto& events) {
            return events.back().time >= limits.range.start;
        });
        const size_t end = firstChunkWhere(*m_recording, stream, [&](const auto& events) {
            return events.front().time >= limits.range.end;
        });
        chunks.first = first - std::min<size_t>(first, 1);
        chunks.end = std::min(std::max(end, first) + 1, m_recording->streams[index].chunkCount);
    }
    return part;
}

std::optional<ChunkSelection> firstChunksOf(const Recording& recording)
{
    constexpr size_t kWorthShowing = 2048;
    constexpr size_t kShown = 256;
    const size_t total = chunksIn(recording);
    if (total < kWorthShowing)
        return std::nullopt;
    ChunkSelection start{.start = kMaxTime};
    // The same share of each stream is about the same time.
    for (const StreamInfo& stream : recording.streams)
        start.chunks.push_back({0, (stream.chunkCount * kShown + total - 1) / total});
    return start;
}

std::optional<MemoryEstimate> estimateIfLarge(const std::shared_ptr<const Recording>& recording)
{
    constexpr size_t kTooFewToMatter = 64;
    if (chunksIn(*recording) <= kTooFewToMatter)
        return std::nullopt;
    return MemoryEstimate(recording);
}

std::string formatBytes(uint64_t bytes)
{
    const double megabytes = static_cast<double>(bytes) / 1e6;
    if (bytes < 1'000'000)
        return fmt::format("{:.0f} kB", megabytes * 1000);
    return megabytes < 1000 ? fmt::format("{:.0f} MB", megabytes)
                            : fmt::format("{:.1f} GB", megabytes / 1000);
}

} // namespace tracefin
