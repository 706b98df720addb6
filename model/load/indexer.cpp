#include "model/load/indexer.h"

#include "model/base/text.h"
#include "model/load/block_builder.h"

#include <fmt/core.h>

#include <numeric>
#include <unordered_set>

namespace tracefin {

class Indexer final : public ParcelHandler {
public:
    Indexer(Trace& trace, const Portion* portion)
        : m_trace(trace),
          m_portion(portion),
          m_builder(trace.schema(), trace.m_arena),
          m_pendingLosses(trace.streams().size())
    {
    }

    void prepare(Parcel& parcel, Chunk& chunk, Timestamp floor) const override
    {
        if (isLeftOut(parcel.stream))
            chunk.reset(0);
        // Every search relies on times that never step back.
        parcel.heldBack = 0;
#pragma GCC unroll 4
        for (Event& event : chunk.events) {
            if (event.time < floor) [[unlikely]] {
                event.time = floor;
                ++parcel.heldBack;
            }
            floor = event.time;
        }
        m_builder.build(chunk.events, parcel.blocks, parcel.typeCounts);
    }

    void admit(Parcel& parcel, const Chunk& chunk) override
    {
        Stream& stream = m_trace.m_streams[slot(parcel.stream)];
        const Timestamp reached = stream.blocks.empty() ? kDawn : stream.blocks.back().last;
        findGaps(parcel, chunk, reached);
        if (m_portion)
            markUnloaded(parcel, reached);
        stream.gaps.insert(stream.gaps.end(), parcel.gaps.begin(), parcel.gaps.end());
        for (Block& block : parcel.blocks) {
            block.position = stream.size();
            block.chunk = static_cast<uint32_t>(parcel.chunkIndex);
            stream.blocks.push_back(block);
        }
    }

    void commit(const Parcel& parcel) override
    {
        auto count = parcel.typeCounts.begin();
        for (const Block& block : parcel.blocks) {
            for (const Pid pid : block.pids())
                notePid(pid);
            for (const TypeId type : block.types()) {
                if (slot(type) >= m_typeCounts.size()) [[unlikely]]
                    m_typeCounts.resize(slot(type) + 1);
                m_typeCounts[slot(type)] += *count++;
            }
        }
        m_damagedBytes += parcel.damagedBytes;
        m_heldBack += parcel.heldBack;
    }

    Timestamp traceStart() const override { return range().start; }

    void finish()
    {
        m_trace.m_range = range();
        if (m_portion && !m_portion->warning.empty())
            warn(m_portion->warning);
        for (size_t type = 0; type < m_typeCounts.size(); ++type) {
            if (m_typeCounts[type] > 0)
                m_trace.m_typeCounts[static_cast<TypeId>(type)] = m_typeCounts[type];
        }
        m_trace.m_pids.assign(m_pids.begin(), m_pids.end());
        std::ranges::sort(m_trace.m_pids);
        warnOfLosses();
        warnOfOddities();
    }

private:
    TimeRange range() const
    {
        TimeRange range{m_portion ? m_portion->start : kDusk, kDawn};
        for (const Stream& stream : m_trace.streams()) {
            if (!stream.blocks.empty())
                range = {std::min(range.start, stream.blocks.front().first),
                         std::max(range.end, stream.blocks.back().last)};
        }
        return range.start == kDusk ? TimeRange{Timestamp{}, Timestamp{}}
                                    : TimeRange{range.start, std::max(range.start, range.end)};
    }

    bool isLeftOut(StreamId stream) const { return m_portion && m_portion->chunks[slot(stream)].end == 0; }

    /// What lies outside the portion is a gap too, so that no analysis takes it for silence.
    void markUnloaded(Parcel& parcel, Timestamp reached) const
    {
        const auto [first, end] = m_portion->chunks[slot(parcel.stream)];
        const auto gapOver = [&](TimeRange range, size_t event) {
            return Gap{parcel.stream, range, std::nullopt, parcel.chunkIndex, event, true};
        };
        const bool isEmpty = parcel.eventCount == 0;
        if (first > 0 && reached == kDawn && !isEmpty) {
            std::erase_if(parcel.gaps, [](const Gap& gap) { return gap.event == 0; });
            parcel.gaps.insert(parcel.gaps.begin(), gapOver({kDawn, parcel.extent.start}, 0));
        }
        if (parcel.endsStream && end < m_trace.recording().streams[slot(parcel.stream)].chunkCount) {
            std::erase_if(parcel.gaps, [](const Gap& gap) { return gap.range.end == kDusk; });
            parcel.gaps.push_back(gapOver({isEmpty ? reached : parcel.extent.end, kDusk}, parcel.eventCount));
        }
    }

    void notePid(Pid pid)
    {
        // This runs serially, so a small cache keeps nearly all pids away from the set.
        auto& recent = m_recentPids[slot(pid) % m_recentPids.size()];
        if (std::exchange(recent, pid) != pid)
            m_pids.insert(pid);
    }

    /// A loss becomes a gap once the event after it is known, which may be in a later chunk.
    void findGaps(Parcel& parcel, const Chunk& chunk, Timestamp reached)
    {
        const size_t end = parcel.eventCount;
        auto losses = chunk.losses;
        if (const auto pending = std::exchange(m_pendingLosses[slot(parcel.stream)], std::nullopt))
            losses.insert(losses.begin(), {0, pending->count});
        if (parcel.endsStream && m_trace.recording().streams[slot(parcel.stream)].cutShort)
            losses.push_back({end, std::nullopt});

        for (const auto& [before, count] : losses) {
            if (parcel.gaps.empty() || parcel.gaps.back().event != before) {
                const TimeRange range{before > 0 ? chunk.events[before - 1].time : reached,
                                      before < end ? chunk.events[before].time : kDusk};
                parcel.gaps.push_back({parcel.stream, range, std::nullopt, parcel.chunkIndex, before});
            }
            if (auto& lost = parcel.gaps.back().lostEvents; count)
                lost = lost.value_or(0) + *count;
        }
        if (!parcel.endsStream && !parcel.gaps.empty() && parcel.gaps.back().event == end) {
            m_pendingLosses[slot(parcel.stream)] = {0, parcel.gaps.back().lostEvents};
            parcel.gaps.pop_back();
        }
    }

    void warnOfLosses()
    {
        int64_t gaps = 0;
        bool onlyAtStart = true;
        for (const Stream& stream : m_trace.streams()) {
            for (const Gap& gap : stream.gaps) {
                gaps += gap.isUnloaded ? 0 : 1;
                onlyAtStart &= gap.isUnloaded || gap.range.start == kDawn;
            }
        }
        const int64_t lost = m_trace.lostEventCount();
        const bool fileIsAtFault =
            m_damagedBytes > 0 || std::ranges::any_of(m_trace.recording().streams, &StreamInfo::cutShort);
        if (m_damagedBytes > 0)
            warn(fmt::format("{} of events are damaged and were skipped.",
                             counted(static_cast<int64_t>(m_damagedBytes), "byte")));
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
    const Portion* m_portion;
    BlockBuilder m_builder;
    std::vector<std::optional<Chunk::Loss>> m_pendingLosses;
    std::vector<int64_t> m_typeCounts;
    std::unordered_set<Pid> m_pids;
    std::array<std::optional<Pid>, 4096> m_recentPids{};
    uint64_t m_damagedBytes = 0;
    int64_t m_heldBack = 0;
};

std::shared_ptr<const Trace> buildTrace(std::shared_ptr<const Recording> recording, const Portion* portion,
                                        std::span<Feeder> feeders, Progress& progress)
{
    auto trace = std::make_shared<Trace>(std::move(recording));
    std::vector<std::vector<uint32_t>> chunks;
    for (const StreamInfo& stream : trace->recording().streams) {
        const auto [first, end] =
            portion ? portion->chunks[chunks.size()] : Portion::Chunks{0, stream.chunkCount};
        // A stream that is left out still needs a chunk, to carry its gap.
        auto& list = chunks.emplace_back(std::max(end - first, std::min<size_t>(stream.chunkCount, 1)));
        std::iota(list.begin(), list.end(), static_cast<uint32_t>(first));
    }
    Indexer indexer(*trace, portion);
    pump(trace->recording(), chunks, indexer, feeders, progress);
    indexer.finish();
    return trace;
}

} // namespace tracefin
