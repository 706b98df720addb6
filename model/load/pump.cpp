#include "model/load/pump.h"

#include "model/base/parallel.h"
#include "model/load/rounds.h"

#include <thread>

namespace tracefin {
namespace {

/// One stream's parcels of a round. A core keeps to a pile, so that what the analyses know of that stream
/// stays in its cache. Others join it only when they have no pile of their own.
struct alignas(64) Pile {
    std::vector<Parcel*> parcels;
    std::atomic<size_t> taken = 0;
    /// How many have had their turn.
    std::atomic<size_t> passed = 0;
};

/// The largest first.
std::vector<Pile> pilesOf(const Round& round)
{
    std::map<StreamId, std::vector<Parcel*>> byStream;
    for (const auto& parcel : round)
        byStream[parcel->stream].push_back(parcel.get());
    std::multimap<size_t, std::vector<Parcel*>*, std::greater<>> bySize;
    for (auto& [stream, parcels] : byStream)
        bySize.emplace(parcels.size(), &parcels);
    std::vector<Pile> piles(bySize.size());
    for (auto pile = piles.begin(); const auto& [size, parcels] : bySize)
        pile++->parcels = std::move(*parcels);
    return piles;
}

/// A parcel's place in its pile. It is passed on even by an exception, or the next would wait for ever.
class Turn {
public:
    Turn(Pile& pile, size_t index) : m_pile(pile), m_index(index) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn()
    {
        await();
        m_pile.passed.store(m_index + 1, std::memory_order_release);
    }

    /// The parcel before is in work on another core, and done sooner than a sleeper would be woken, unless it
    /// waits for a disk.
    void await() const
    {
        constexpr int kPatience = 1000;
        for (int64_t tries = 0; m_pile.passed.load(std::memory_order_acquire) != m_index; ++tries)
            tries < kPatience ? std::this_thread::yield() : std::this_thread::sleep_for(100us);
    }

private:
    Pile& m_pile;
    size_t m_index;
};

/// Where one core turns chunks into parcels.
class Desk {
public:
    Desk(const Recording& recording, ParcelHandler& handler, Rounds& rounds, std::span<Feeder> feeders)
        : m_recording(recording),
          m_handler(handler),
          m_rounds(rounds),
          m_feeders(feeders),
          m_scribes(feeders.size())
    {
    }

    void workOff(Pile& pile)
    {
        for (size_t index = pile.taken++; index < pile.parcels.size(); index = pile.taken++) {
            Parcel& parcel = *pile.parcels[index];
            {
                const Turn turn(pile, index);
                read(parcel, kDawn);
                turn.await();
                admit(parcel);
            }
            takeNotes(parcel);
        }
    }

private:
    void read(Parcel& parcel, Timestamp floor)
    {
        m_recording.read(parcel.stream, parcel.chunkIndex, m_chunk);
        m_handler.prepare(parcel, m_chunk, floor);
        const auto& events = m_chunk.events;
        parcel.eventCount = events.size();
        parcel.extent = events.empty() ? TimeRange() : TimeRange{events.front().time, events.back().time};
        parcel.damagedBytes = m_chunk.damagedBytes;
    }

    void admit(Parcel& parcel)
    {
        if (const Timestamp reached = m_rounds.reached(parcel.stream);
            parcel.eventCount > 0 && parcel.extent.start < reached) [[unlikely]]
            read(parcel, reached);
        m_rounds.noteRead(parcel);
        parcel.gaps.clear();
        m_handler.admit(parcel, m_chunk);
        parcel.gapEvents.clear();
        for (const Gap& gap : parcel.gaps) {
            parcel.gapEvents.push_back({.time = gap.range.start,
                                        .payload = reinterpret_cast<const uint8_t*>(&gap),
                                        .stream = gap.stream,
                                        .type = kGapType});
        }

        for (size_t lane = 0; lane < m_feeders.size(); ++lane)
            m_feeders[lane].feedAtOnce(m_scribes[lane], m_chunk.events, parcel);
    }

    void takeNotes(Parcel& parcel)
    {
        parcel.pads.resize(m_feeders.size());
        parcel.holdsChunk = false;
        for (size_t lane = 0; lane < m_feeders.size(); ++lane)
            m_feeders[lane].takeNotes(m_scribes[lane], m_chunk.events, parcel);
        if (parcel.holdsChunk)
            std::swap(parcel.chunk, m_chunk);
    }

    const Recording& m_recording;
    ParcelHandler& m_handler;
    Rounds& m_rounds;
    std::span<Feeder> m_feeders;
    Chunk m_chunk;
    std::vector<Feeder::Scribe> m_scribes;
};

} // namespace

void pump(const Recording& recording, const std::vector<std::vector<uint32_t>>& chunks,
          ParcelHandler& handler, std::span<Feeder> feeders, Progress& progress)
{
    size_t total = 0;
    for (const auto& list : chunks)
        total += list.size();

    Rounds rounds(chunks, !std::ranges::all_of(feeders, &Feeder::takesAllAtOnce));
    std::vector<std::unique_ptr<Desk>> desks(threadCount());
    Round previous;
    std::optional<Timestamp> traceStart;
    for (size_t done = 0;;) {
        progress.report(done, total);
        const Timestamp horizon = rounds.horizon();
        if (!traceStart && horizon > kDawn)
            traceStart = handler.traceStart();
        for (Feeder& feeder : feeders)
            feeder.beginRound(traceStart, horizon);
        Round round = rounds.planNext();
        std::vector<Pile> piles = pilesOf(round);

        // The analyses go first: they are the longest jobs.
        const size_t deliveries = Feeder::kJobs * feeders.size() + 1;
        std::atomic<size_t> next = 0;
        parallelFor(desks.size(), [&](size_t core) {
            size_t job = next++;
            for (; job < deliveries; job = next++) {
                if (job + 1 < deliveries)
                    feeders[job / Feeder::kJobs].runJob(job % Feeder::kJobs, previous);
                else
                    std::ranges::for_each(previous, [&](const auto& parcel) { handler.commit(*parcel); });
            }
            if (!desks[core])
                desks[core] = std::make_unique<Desk>(recording, handler, rounds, feeders);
            for (; job < deliveries + piles.size(); job = next++)
                desks[core]->workOff(piles[job - deliveries]);
            for (size_t step = 0; step < piles.size(); ++step)
                desks[core]->workOff(piles[(core + step) % piles.size()]);
        });
        if (round.empty() && std::ranges::none_of(feeders, &Feeder::isBehind))
            return;
        done += round.size();
        previous = std::move(round);
    }
}

} // namespace tracefin
