#include "model/load/indexer.h"

#include "model/base/text.h"
#include "model/load/block_builder.h"

#include <fmt/core.h>

#include <cassert>
#include <numeric>
#include <unordered_set>

namespace tracefin {

class Indexer final : public ChunkHandler {
public:
    Indexer(Trace& trace, const ChunkSelection* part)
        : m_trace(trace),
          m_part(part),
          m_builder(trace.schema(), trace.m_columns, trace.m_palettes),
          m_pendingLosses(trace.streams().size())
    {
    }

    void prepare(DecodedChunk& decoded, Chunk& chunk, Timestamp floor) const override
    {
        if (isLeftOut(decoded.stream))
            chunk.reset(0);
        // Every search relies on times that never step back.
        decoded.heldBack = 0;
#pragma GCC unroll 4
        for (Event& event : chunk.events) {
            if (event.time < floor) [[unlikely]] {
                event.time = floor;
                ++decoded.heldBack;
            }
            floor = event.time;
        }
        m_builder.build(chunk.events, decoded.blocks, decoded.typeCounts);
    }

    void admit(DecodedChunk& decoded, const Chunk& chunk) override
    {
        Stream& stream = m_trace.m_streams[slot(decoded.stream)];
        const Timestamp reached = stream.blocks.empty() ? kMinTime : stream.blocks.back().last;
        findGaps(decoded, chunk, reached);
        if (m_part)
            markUnloaded(decoded, reached);
        assert(std::ranges::all_of(decoded.gaps,
                                   [](const Gap& gap) { return gap.range.start <= gap.range.end; }));
        assert(std::ranges::is_sorted(decoded.gaps, {}, &Gap::event));
        stream.gaps.insert(stream.gaps.end(), decoded.gaps.begin(), decoded.gaps.end());
        for (Block& block : decoded.blocks) {
            assert(block.size() > 0 && block.size() <= Block::kMostEvents);
            assert(block.first == block.time(0) && block.last == block.time(block.size() - 1));
            assert(block.indexInChunk + block.size() <= chunk.events.size());
            assert(block.types().size() <= 256 && block.pids().size() <= 256);
            assert(stream.blocks.empty() || stream.blocks.back().last <= block.first);
            block.position = stream.size();
            block.chunk = static_cast<uint32_t>(decoded.chunkIndex);
            stream.blocks.push_back(block);
        }
    }

    void commit(const DecodedChunk& decoded) override
    {
        auto count = decoded.typeCounts.begin();
        for (const Block& block : decoded.blocks) {
            for (const Pid pid : block.pids())
                recordPid(pid);
            for (const TypeId type : block.types()) {
                if (slot(type) >= m_typeCounts.size()) [[unlikely]]
                    m_typeCounts.resize(slot(type) + 1);
                m_typeCounts[slot(type)] += *count++;
            }
        }
        m_damagedBytes += decoded.damagedBytes;
        m_heldBack += decoded.heldBack;
    }

    Timestamp traceStart() const override { return range().start; }

    void finish()
    {
        m_trace.m_range = range();
        if (m_part && !m_part->warning.empty())
            warn(m_part->warning);
        for (size_t type = 0; type < m_typeCounts.size(); ++type) {
            if (m_typeCounts[type] > 0)
                m_trace.m_typeCounts[static_cast<TypeId>(type)] = m_typeCounts[type];
        }
        m_trace.m_pids.assign(m_pids.begin(), m_pids.end());
        std::ranges::sort(m_trace.m_pids);
        assert(std::reduce(m_typeCounts.begin(), m_typeCounts.end()) == m_trace.eventCount());
        warnOfLosses();
        warnOfOddities();
    }

private:
    TimeRange range() const
    {
        TimeRange range{m_part ? m_part->start : kMaxTime, kMinTime};
        for (const Stream& stream : m_trace.streams()) {
            if (!stream.blocks.empty())
                range = {std::min(range.start, stream.blocks.front().first),
                         std::max(range.end, stream.blocks.back().last)};
        }
        return range.start == kMaxTime ? TimeRange{Timestamp{}, Timestamp{}}
                                       : TimeRange{range.start, std::max(range.start, range.end)};
    }

    bool isLeftOut(StreamId stream) const { return m_part && m_part->chunks[slot(stream)].end == 0; }

    /// What lies outside the loaded part is a gap too, so that no analysis takes it for silence.
    void markUnloaded(DecodedChunk& decoded, Timestamp reached) const
    {
        const auto [first, end] = m_part->chunks[slot(decoded.stream)];
        const auto gapOver = [&](TimeRange range, size_t event) {
            return Gap{decoded.stream, range, std::nullopt, decoded.chunkIndex, event, true};
        };
        for (Gap& gap : decoded.gaps)
            gap.isUnloaded =
                std::ranges::any_of(m_part->holes, std::bind_front(&TimeRange::overlaps, gap.range));
        const bool isEmpty = decoded.eventCount == 0;
        if (first > 0 && reached == kMinTime && !isEmpty) {
            std::erase_if(decoded.gaps, [](const Gap& gap) { return gap.event == 0; });
            decoded.gaps.insert(decoded.gaps.begin(), gapOver({kMinTime, decoded.extent.start}, 0));
        }
        if (decoded.endsStream && end < m_trace.recording().streams[slot(decoded.stream)].chunkCount) {
            std::erase_if(decoded.gaps, [](const Gap& gap) { return gap.range.end == kMaxTime; });
            decoded.gaps.push_back(
                gapOver({isEmpty ? reached : decoded.extent.end, kMaxTime}, decoded.eventCount));
        }
    }

    void recordPid(Pid pid)
    {
        // This runs serially, so a small cache keeps nearly all pids away from the set.
        auto& recent = m_recentPids[slot(pid) % m_recentPids.size()];
        if (std::exchange(recent, pid) != pid)
            m_pids.insert(pid);
    }

    /// A loss becomes a gap once the event after it is known, which may be in a later chunk.
    void findGaps(DecodedChunk& decoded, const Chunk& chunk, Timestamp reached)
    {
        const size_t end = decoded.eventCount;
        auto losses = chunk.losses;
        if (const auto pending = std::exchange(m_pendingLosses[slot(decoded.stream)], std::nullopt))
            losses.insert(losses.begin(), {0, pending->count});
        if (decoded.endsStream && m_trace.recording().streams[slot(decoded.stream)].cutShort)
            losses.push_back({end, std::nullopt});

        for (const auto& [before, count] : losses) {
            if (decoded.gaps.empty() || decoded.gaps.back().event != before) {
                const TimeRange range{before > 0 ? chunk.events[before - 1].time : reached,
                                      before < end ? chunk.events[before].time : kMaxTime};
                decoded.gaps.push_back({decoded.stream, range, std::nullopt, decoded.chunkIndex, before});
            }
            if (auto& lost = decoded.gaps.back().lostEvents; count)
                lost = lost.value_or(0) + *count;
        }
        if (!decoded.endsStream && !decoded.gaps.empty() && decoded.gaps.back().event == end) {
            m_pendingLosses[slot(decoded.stream)] = {0, decoded.gaps.back().lostEvents};
            decoded.gaps.pop_back();
        }
    }

    void warnOfLosses()
    {
        int64_t gaps = 0;
        bool onlyAtStart = true;
        for (const Stream& stream : m_trace.streams()) {
            for (const Gap& gap : stream.gaps) {
                gaps += gap.isUnloaded ? 0 : 1;
                onlyAtStart &= gap.isUnloaded || gap.range.start == kMinTime;
            }
        }
        const int64_t lost = m_trace.lostEventCount();
        const bool fileIsAtFault =
            m_damagedBytes > 0 || std::ranges::any_of(m_trace.recording().streams, &StreamInfo::cutShort);
        if (m_damagedBytes > 0)
            warn(fmt::format("{} of events are damaged and were skipped.",
                             counted(static_cast<int64_t>(m_damagedBytes), "byte")));
        if (m_trace.recording().explainsGaps)
            return;
        if (gaps > 0 && onlyAtStart && !fileIsAtFault) {
            warn(fmt::format("The buffer wrapped: the oldest {} were overwritten, so some CPUs start late.",
                             lost > 0 ? counted(lost, "event") : "events"));
        } else if (lost > 0 || (gaps > 0 && !fileIsAtFault)) {
            warn(fmt::format("The kernel lost {}{}. Record with a larger buffer or fewer events.",
                             lost > 0 ? counted(lost, "event") : "events",
                             gaps > 0 ? ", in " + counted(gaps, "gap") : ""));
        }
    }

    void warnOfOddities()
    {
        int64_t undescribed = 0;
        for (const auto& [type, count] : m_trace.typeCounts())
            undescribed += m_trace.schema().has(type) ? 0 : count;
        if (undescribed > 0)
            warn(fmt::format("The file does not describe the type of {}; they show as \"unknown\".",
                             counted(undescribed, "event")));
        if (m_heldBack > 0)
            warn(fmt::format("Time steps back at {}; they keep their place in the file's order.",
                             counted(m_heldBack, "event")));
        if (m_trace.typeCounts().empty())
            warn("The trace has no events.");
        else if (!m_trace.recording().clockIsNanoseconds)
            warn(fmt::format("The {} clock does not count nanoseconds; one count is shown as 1 ns.",
                             m_trace.recording().clock));
    }

    void warn(std::string text) { m_trace.m_warnings.push_back(std::move(text)); }

    Trace& m_trace;
    const ChunkSelection* m_part;
    BlockBuilder m_builder;
    std::vector<std::optional<Chunk::Loss>> m_pendingLosses;
    std::vector<int64_t> m_typeCounts;
    std::unordered_set<Pid> m_pids;
    std::array<std::optional<Pid>, 4096> m_recentPids{};
    uint64_t m_damagedBytes = 0;
    int64_t m_heldBack = 0;
};

std::shared_ptr<const Trace> buildTrace(std::shared_ptr<const Recording> recording,
                                        const ChunkSelection* part, std::span<Subscriber> subscribers,
                                        Progress& progress)
{
    auto trace = std::make_shared<Trace>(std::move(recording));
    std::vector<std::vector<uint32_t>> chunks;
    for (const StreamInfo& stream : trace->recording().streams) {
        const auto [first, end] =
            part ? part->chunks[chunks.size()] : ChunkSelection::Chunks{0, stream.chunkCount};
        // A stream that is left out still needs a chunk, to carry its gap.
        auto& list = chunks.emplace_back(std::max(end - first, std::min<size_t>(stream.chunkCount, 1)));
        std::iota(list.begin(), list.end(), static_cast<uint32_t>(first));
    }
    Indexer indexer(*trace, part);
    Loader(trace->recording(), chunks, indexer, subscribers).run(progress);
    indexer.finish();
    return trace;
}

} // namespace tracefin
