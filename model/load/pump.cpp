#include "model/load/pump.h"

#include "model/base/parallel.h"

#include <queue>

namespace tracefin {
namespace {

constexpr size_t kChunksPerRound = 128;

/// Decides which chunks come next.
class Schedule {
public:
    explicit Schedule(const std::vector<std::vector<uint32_t>>& chunks)
        : m_chunks(chunks), m_streams(chunks.size())
    {
    }

    /// Calls `take(stream, chunk, isLast)` for each chunk of the next round.
    template <typename Take>
    void planRound(const Take& take)
    {
        using Guess = std::tuple<Timestamp, size_t, size_t>; // Time reached, chunks taken, stream.
        std::priority_queue<Guess, std::vector<Guess>, std::greater<>> lagging;
        for (size_t stream = 0; stream < m_streams.size(); ++stream) {
            if (hasMore(stream))
                lagging.emplace(m_streams[stream].reached, 0, stream);
        }
        for (size_t planned = 0; planned < kChunksPerRound && !lagging.empty(); ++planned) {
            const auto [time, taken, stream] = lagging.top();
            lagging.pop();
            const uint32_t chunk = m_chunks[stream][m_streams[stream].taken++];
            take(static_cast<StreamId>(stream), chunk, !hasMore(stream));
            if (hasMore(stream))
                lagging.emplace(time + std::min(m_streams[stream].pace, kDusk - time), taken + 1, stream);
        }
    }

    void noteRead(const Parcel& parcel)
    {
        if (parcel.eventCount == 0)
            return;
        State& state = m_streams[slot(parcel.stream)];
        state.pace = parcel.extent.end - (state.reached == kDawn ? parcel.extent.start : state.reached);
        state.reached = parcel.extent.end;
    }

    Timestamp reached(StreamId stream) const { return m_streams[slot(stream)].reached; }

    /// Every event before this time has been read.
    Timestamp horizon() const
    {
        Timestamp earliest = kDusk;
        for (size_t stream = 0; stream < m_streams.size(); ++stream) {
            if (hasMore(stream))
                earliest = std::min(earliest, m_streams[stream].reached);
        }
        return earliest;
    }

private:
    struct State {
        size_t taken = 0;
        Timestamp reached = kDawn;
        /// How far its last chunk got it.
        Duration pace{};
    };

    bool hasMore(size_t stream) const { return m_streams[stream].taken < m_chunks[stream].size(); }

    const std::vector<std::vector<uint32_t>>& m_chunks;
    std::vector<State> m_streams;
};

/// Reuses the parcels that no feeder holds any more, with their buffers.
class ParcelPool {
public:
    void reclaim()
    {
        m_free.clear();
        std::ranges::copy_if(m_all, std::back_inserter(m_free),
                             [](const auto& parcel) { return parcel.use_count() == 1; });
    }

    std::shared_ptr<Parcel> take()
    {
        if (m_free.empty())
            return m_all.emplace_back(std::make_shared<Parcel>());
        auto parcel = std::move(m_free.back());
        m_free.pop_back();
        parcel->floor = kDawn;
        parcel->gaps.clear();
        parcel->gapEvents.clear();
        return parcel;
    }

private:
    std::vector<std::shared_ptr<Parcel>> m_all;
    std::vector<std::shared_ptr<Parcel>> m_free;
};

/// Where one core turns chunks into parcels.
class Desk {
public:
    Desk(const Recording& recording, const ParcelHandler& handler, std::span<const Feeder> feeders)
        : m_recording(recording), m_handler(handler), m_feeders(feeders), m_scribes(feeders.size())
    {
    }

    void fill(Parcel& parcel)
    {
        m_recording.read(parcel.stream, parcel.chunkIndex, m_chunk);
        parcel.heldBack = 0;
        m_handler.prepare(parcel, m_chunk);
        const auto& events = m_chunk.events;
        parcel.eventCount = events.size();
        parcel.extent = events.empty() ? TimeRange() : TimeRange{events.front().time, events.back().time};
        parcel.damagedBytes = m_chunk.damagedBytes;

        parcel.pads.resize(m_feeders.size());
        parcel.failures.clear();
        parcel.holdsChunk = !m_chunk.losses.empty();
        for (size_t lane = 0; lane < m_feeders.size(); ++lane)
            m_feeders[lane].takeNotes(m_scribes[lane], events, parcel);
        if (parcel.holdsChunk)
            std::swap(parcel.chunk, m_chunk);
    }

private:
    const Recording& m_recording;
    const ParcelHandler& m_handler;
    std::span<const Feeder> m_feeders;
    Chunk m_chunk;

    std::vector<Feeder::Scribe> m_scribes;
};

void makeGapEvents(Parcel& parcel)
{
    for (const Gap& gap : parcel.gaps) {
        parcel.gapEvents.push_back({.time = gap.range.start,
                                    .payload = reinterpret_cast<const uint8_t*>(&gap),
                                    .stream = gap.stream,
                                    .type = kGapType});
    }
}

} // namespace

void pump(const Recording& recording, const std::vector<std::vector<uint32_t>>& chunks,
          ParcelHandler& handler, std::span<Feeder> feeders, Progress& progress)
{
    size_t total = 0;
    for (const auto& list : chunks)
        total += list.size();

    Schedule schedule(chunks);
    ParcelPool pool;
    std::vector<std::optional<Desk>> desks(threadCount());
    const auto desk = [&](size_t core) -> Desk& {
        return desks[core] ? *desks[core] : desks[core].emplace(recording, handler, feeders);
    };
    for (size_t done = 0;;) {
        progress.report(done, total);
        const Timestamp horizon = schedule.horizon();
        for (Feeder& feeder : feeders)
            feeder.beginRound(handler.traceStart(), horizon);
        std::vector<std::shared_ptr<Parcel>> round;
        pool.reclaim();
        schedule.planRound([&](StreamId stream, uint32_t chunk, bool isLast) {
            Parcel& parcel = *round.emplace_back(pool.take());
            parcel.stream = stream;
            parcel.chunkIndex = chunk;
            parcel.endsStream = isLast;
        });

        // The analyses go first: they are the longest jobs.
        const size_t deliveries = horizon > kDawn ? Feeder::kJobs * feeders.size() : 0;
        std::atomic<size_t> next = 0;
        parallelFor(desks.size(), [&](size_t core) {
            for (size_t job = next++; job < deliveries + round.size(); job = next++) {
                if (job >= deliveries)
                    desk(core).fill(*round[job - deliveries]);
                else
                    feeders[job / Feeder::kJobs].runJob(job % Feeder::kJobs);
            }
        });
        if (round.empty() && std::ranges::none_of(feeders, &Feeder::isBehind))
            return;

        for (const auto& parcel : round) {
            if (parcel->eventCount > 0 && parcel->extent.start < schedule.reached(parcel->stream))
                [[unlikely]] {
                parcel->floor = schedule.reached(parcel->stream);
                desk(0).fill(*parcel);
            }
            handler.commit(*parcel);
            schedule.noteRead(*parcel);
            makeGapEvents(*parcel);
            for (Feeder& feeder : feeders)
                feeder.enqueue(parcel);
        }
        done += round.size();
    }
}

} // namespace tracefin
