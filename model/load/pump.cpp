#include "model/load/pump.h"

#include "model/base/parallel.h"

#include <queue>

namespace tracefin {
namespace {

constexpr size_t kChunksPerRound = 64;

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
        const auto& events = parcel.chunk.events;
        if (events.empty())
            return;
        State& state = m_streams[slot(parcel.stream)];
        state.pace = events.back().time - (state.reached == kDawn ? events.front().time : state.reached);
        state.reached = events.back().time;
    }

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
        parcel->heldBack = 0;
        parcel->gaps.clear();
        parcel->gapEvents.clear();
        return parcel;
    }

private:
    std::vector<std::shared_ptr<Parcel>> m_all;
    std::vector<std::shared_ptr<Parcel>> m_free;
};

void makeGapEvents(Parcel& parcel)
{
    for (const Gap& gap : parcel.gaps) {
        parcel.gapEvents.push_back({.time = gap.range.start,
                                    .payload = reinterpret_cast<const uint8_t*>(&gap),
                                    .type = kGapType,
                                    .stream = gap.stream});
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
    for (size_t done = 0;;) {
        progress.report(done, total);
        const Timestamp horizon = schedule.horizon();
        const Timestamp start = handler.traceStart();
        std::vector<std::shared_ptr<Parcel>> round;
        pool.reclaim();
        schedule.planRound([&](StreamId stream, uint32_t chunk, bool isLast) {
            Parcel& parcel = *round.emplace_back(pool.take());
            parcel.stream = stream;
            parcel.chunkIndex = chunk;
            parcel.endsStream = isLast;
            parcel.picks.resize(feeders.size());
        });

        // The analyses go first: they are the longest jobs.
        const size_t deliveries = horizon > kDawn ? feeders.size() : 0;
        parallelFor(deliveries + round.size(), [&](size_t job) {
            if (job < deliveries)
                return feeders[job].deliver(start, horizon);
            Parcel& parcel = *round[job - deliveries];
            recording.read(parcel.stream, parcel.chunkIndex, parcel.chunk);
            handler.prepare(parcel);
            for (const Feeder& feeder : feeders)
                feeder.pick(parcel);
        });
        if (round.empty())
            return;

        for (const auto& parcel : round) {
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
