#include "model/load/feeder.h"

#include <bit>

namespace tracefin {
namespace {

constexpr size_t kBatchSize = 256;
constexpr unsigned kTieBits = 16;
constexpr uint64_t kExhausted = ~uint64_t{0};

bool hasCpuInTwoStreams(const Recording& recording)
{
    std::set<Cpu> seen;
    return std::ranges::any_of(recording.streams, [&](const StreamInfo& stream) {
        return stream.cpu && !seen.insert(*stream.cpu).second;
    });
}

/// A tournament among keys whose low bits are their leaf. Each node keeps the loser of its match, so
/// replacing the winner takes one min and max a level, and no branch that could be mispredicted.
class Tournament {
public:
    explicit Tournament(const std::vector<uint64_t>& keys) : m_losers(std::bit_ceil(keys.size()))
    {
        const size_t leaves = m_losers.size();
        std::vector<uint64_t> winners(2 * leaves, kExhausted);
        std::ranges::copy(keys, winners.begin() + static_cast<ptrdiff_t>(leaves));
        for (size_t node = leaves - 1; node > 0; --node)
            std::tie(winners[node], m_losers[node]) = std::minmax(winners[2 * node], winners[2 * node + 1]);
        m_losers[0] = winners[1];
    }

    uint64_t firstWinner() const { return m_losers[0]; }

    uint64_t replace(size_t leaf, uint64_t key)
    {
        for (size_t node = (m_losers.size() + leaf) / 2; node > 0; node /= 2) {
            const uint64_t rival = m_losers[node];
            const uint64_t winner = std::min(rival, key);
            m_losers[node] = rival ^ key ^ winner;
            key = winner;
        }
        return key;
    }

private:
    std::vector<uint64_t> m_losers;
};

} // namespace

Feeder::Feeder(Analysis& analysis, const Recording& recording, size_t lane)
    : m_analysis(analysis),
      m_recording(recording),
      m_lane(lane),
      m_wanted(slot(kGapType) + 1),
      m_queues(recording.streams.size())
{
    const Subscription subscription = analysis.subscription();
    for (const TypeId type : subscription.types)
        m_wanted[slot(type)] = type != kGapType;
    m_wantsNothing = subscription.types.empty();
    const bool hasInstances = hasCpuInTwoStreams(recording);
    m_merges = subscription.order == Subscription::Order::Global || hasInstances;
    m_dropsRepeats = subscription.dropsRepeats && hasInstances;
}

void Feeder::pick(Parcel& parcel) const
{
    auto& picks = parcel.picks[m_lane];
    if (m_wantsNothing)
        return picks.clear();
    picks.clear();
    // During a load, the index already says which types the chunk holds.
    const auto& counts = parcel.index.typeCounts;
    if (!counts.empty() &&
        std::ranges::none_of(counts, [this](const auto& count) { return wants(count.first); }))
        return;
    thread_local std::vector<const Event*> scratch;
    scratch.resize(std::max(scratch.size(), parcel.chunk.events.size()));
    const uint8_t* wanted = m_wanted.data();
    const Event** next = scratch.data();
    for (const Event& event : parcel.chunk.events) {
        *next = &event;
        next += wanted[slot(event.type)];
    }
    picks.assign(scratch.data(), next);
}

void Feeder::dropRepeats(Parcel& parcel)
{
    const auto cpu = m_recording.streams[slot(parcel.stream)].cpu;
    std::erase_if(parcel.picks[m_lane], [&](const Event* event) {
        return m_suppliers.try_emplace({cpu, event->type}, parcel.stream).first->second != parcel.stream;
    });
}

void Feeder::insertGaps(Parcel& parcel) const
{
    // What an instance loses does not matter to an analysis that takes nothing from it.
    if (mayRepeat(parcel.stream) &&
        std::ranges::none_of(m_suppliers, [&](const auto& entry) { return entry.second == parcel.stream; }))
        return;
    const auto& events = parcel.picks[m_lane];
    std::vector<const Event*> merged;
    auto next = events.begin();
    for (const Event& gap : parcel.gapEvents) {
        for (; next != events.end() && *next < parcel.chunk.events.data() + gapOf(gap).event; ++next)
            merged.push_back(*next);
        merged.push_back(&gap);
    }
    merged.insert(merged.end(), next, events.end());
    parcel.picks[m_lane] = std::move(merged);
}

void Feeder::enqueue(const std::shared_ptr<Parcel>& parcel)
{
    if (mayRepeat(parcel->stream))
        dropRepeats(*parcel);
    if (!parcel->gaps.empty())
        insertGaps(*parcel);
    if (m_failure || parcel->picks[m_lane].empty())
        return;
    Queue& queue = m_queues[slot(parcel->stream)];
    queue.parcels.push_back(parcel);
    if (queue.parcels.size() == 1)
        openFront(queue);
}

void Feeder::openFront(Queue& queue) const
{
    queue.next = queue.end = nullptr;
    if (!queue.parcels.empty()) {
        const auto& picks = queue.parcels.front()->picks[m_lane];
        queue.next = picks.data();
        queue.end = queue.next + picks.size();
    }
}

void Feeder::deliver(Timestamp traceStart, Timestamp horizon)
{
    if (m_failure)
        return;
    try {
        if (!std::exchange(m_begun, true))
            m_analysis.begin(traceStart);
        if (!m_merges)
            return deliverByStream();
        while (mergeSome(horizon)) {
        }
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& failure) {
        m_failure = failure.what();
    } catch (...) {
        m_failure = "it threw an exception";
    }
}

void Feeder::deliverByStream()
{
    for (Queue& queue : m_queues) {
        for (const auto& parcel : queue.parcels) {
            // Another core unpacked these. Asking for them all at once overlaps the waits for them.
            for (const Event* event : parcel->picks[m_lane])
                __builtin_prefetch(event, 0, 2);
            m_analysis.consume(parcel->picks[m_lane]);
        }
        queue.parcels.clear();
    }
}

// Time, tie and stream are packed into one 64-bit key. That leaves room for 2 to 140,000 seconds, depending
// on the number of streams, so a longer stretch takes several calls.
bool Feeder::mergeSome(Timestamp horizon)
{
    std::vector<Queue*> leaves;
    Timestamp base = horizon;
    for (Queue& queue : m_queues) {
        if (queue.next && (*queue.next)->time < horizon) {
            leaves.push_back(&queue);
            base = std::min(base, (*queue.next)->time);
        }
    }
    if (leaves.empty())
        return false;
    const auto leafBits = static_cast<unsigned>(std::bit_width(leaves.size() - 1));
    horizon = std::min(horizon, base + Duration(int64_t{1} << (63 - kTieBits - leafBits)));
    const auto keyOf = [=](const Queue& queue, size_t leaf) {
        if (!queue.next || (*queue.next)->time >= horizon)
            return kExhausted;
        const Event& event = **queue.next;
        return (static_cast<uint64_t>(nanos(event.time - base)) << kTieBits | event.tie) << leafBits | leaf;
    };

    std::vector<uint64_t> keys(leaves.size());
    for (size_t leaf = 0; leaf < leaves.size(); ++leaf)
        keys[leaf] = keyOf(*leaves[leaf], leaf);
    Tournament tournament(keys);
    for (uint64_t winner = tournament.firstWinner(); winner != kExhausted;) {
        const size_t leaf = winner & ((uint64_t{1} << leafBits) - 1);
        Queue& queue = *leaves[leaf];
        // Another core unpacked these. Fetch the list, then the events, then their payloads, each in good
        // time.
        constexpr ptrdiff_t kAhead = 4;
        __builtin_prefetch(queue.next + 8 * kAhead);
        if (queue.end - queue.next > 3 * kAhead) {
            __builtin_prefetch(queue.next[3 * kAhead]);
            __builtin_prefetch(queue.next[kAhead]->payload);
            __builtin_prefetch(queue.next[kAhead]->payload + queue.next[kAhead]->size);
        }
        m_batch.push_back(*queue.next);
        if (++queue.next == queue.end) {
            m_spent.push_back(std::move(queue.parcels.front()));
            queue.parcels.pop_front();
            openFront(queue);
        }
        winner = tournament.replace(leaf, keyOf(queue, leaf));
        if (m_batch.size() == kBatchSize)
            flush();
    }
    flush();
    return true;
}

void Feeder::flush()
{
    m_analysis.consume(m_batch);
    m_batch.clear();
    m_spent.clear();
}

} // namespace tracefin
