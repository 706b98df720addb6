#include "model/load/merge.h"

#include <bit>

namespace tracefin {
namespace {

constexpr size_t kBatchSize = 256;
/// Another core wrote the notes, so they are asked for this many early.
constexpr size_t kPrefetched = 16;
constexpr unsigned kTieBits = 16;
/// Keys lie between these two, where they are in the same order when read as doubles.
constexpr uint64_t kLeastKey = uint64_t{1} << 61;
constexpr uint64_t kExhausted = 2 * kLeastKey;

/// For a few streams, their keys fit into registers in order, and no step waits for memory.
template <size_t Size>
class Ladder {
public:
    explicit Ladder(std::vector<uint64_t> keys)
    {
        keys.resize(Size + 1, kExhausted);
        std::ranges::sort(keys);
        m_winner = keys.front();
        keys.erase(keys.begin());
#pragma GCC unroll 8
        for (size_t rung = 0; rung < kRungs; ++rung)
            m_rungs[rung] =
                Pair{std::bit_cast<double>(keys[rung]), std::bit_cast<double>(keys[kRungs + rung])};
    }

    static unsigned leafBitsFor(size_t /*leaves*/) { return std::countr_zero(Size); }
    uint64_t winner() const { return m_winner; }

    uint64_t replace(size_t /*leaf*/, uint64_t key)
    {
        // Apart from the rest, since the next turn waits for this alone.
        m_winner = std::min(key, std::bit_cast<Bits>(m_rungs[0])[0]);
        const Pair added{std::bit_cast<double>(key), std::bit_cast<double>(key)};
        const Pair afterLast =
            __builtin_shufflevector(m_rungs[0], std::bit_cast<Pair>(Bits{kExhausted, kExhausted}), 1, 2);
#pragma GCC unroll 8
        for (size_t rung = 0; rung < kRungs; ++rung) {
            const Pair next = rung + 1 < kRungs ? m_rungs[rung + 1] : afterLast;
            const Pair raised = m_rungs[rung] > added ? m_rungs[rung] : added;
            m_rungs[rung] = raised < next ? raised : next;
        }
        return winner();
    }

private:
    using Pair [[gnu::vector_size(16)]] = double;
    using Bits [[gnu::vector_size(16)]] = uint64_t;
    static constexpr size_t kRungs = Size / 2;

    uint64_t m_winner = 0;
    /// The lower half of the other keys, and beside it the upper.
    Pair m_rungs[kRungs];
};

/// A tournament among keys whose low bits are their leaf. Each node keeps the loser of its match, so
/// replacing the winner takes one min and max a level, and no branch that could be mispredicted.
class Tournament {
public:
    explicit Tournament(const std::vector<uint64_t>& keys) : m_leaves(std::bit_ceil(keys.size()))
    {
        m_losers.resize(m_leaves);
        std::vector<uint64_t> winners(2 * m_leaves, kExhausted);
        std::ranges::copy(keys, winners.begin() + static_cast<ptrdiff_t>(m_leaves));
        for (size_t node = m_leaves - 1; node > 0; --node)
            std::tie(winners[node], m_losers[node]) = std::minmax(winners[2 * node], winners[2 * node + 1]);
        m_losers[0] = winners[1];
    }

    static unsigned leafBitsFor(size_t leaves) { return static_cast<unsigned>(std::bit_width(leaves - 1)); }
    uint64_t winner() const { return m_losers[0]; }

    uint64_t replace(size_t leaf, uint64_t key)
    {
        for (size_t node = (m_leaves + leaf) / 2; node > 0; node /= 2) {
            const uint64_t rival = m_losers[node];
            const uint64_t better = std::min(rival, key);
            m_losers[node] = rival ^ key ^ better;
            key = better;
        }
        return m_losers[0] = key;
    }

private:
    size_t m_leaves;
    std::vector<uint64_t> m_losers;
};

/// Packs time, tie and leaf into 64 bits. That leaves room for 0.5 to 17,000 seconds, depending on the number
/// of leaves; later notes count as exhausted, and wait for the next stretch.
class Keys {
public:
    Keys(Timestamp base, unsigned leafBits) : m_base(base), m_leafBits(leafBits) {}

    uint64_t of(const Note& note, size_t leaf) const
    {
        const auto offset = static_cast<uint64_t>(nanos(note.time - m_base));
        if (offset >= kLeastKey >> (kTieBits + m_leafBits)) [[unlikely]]
            return kExhausted;
        return ((offset << kTieBits | note.tie) << m_leafBits) + (kLeastKey + leaf);
    }
    size_t leafOf(uint64_t key) const { return key & ((uint64_t{1} << m_leafBits) - 1); }

private:
    Timestamp m_base;
    unsigned m_leafBits;
};

/// One stream's place in its runs.
struct alignas(64) Cursor {
    const Note* next = nullptr;
    const Note* end = nullptr;
    std::span<const NoteRun> later;
    /// Worked out a turn early, which takes it off the chain of loads that each turn waits for.
    uint64_t secondKey = 0;

    void openNextRun()
    {
        next = end = nullptr;
        if (later.empty())
            return;
        next = later.front().notes.data();
        end = next + later.front().notes.size();
        later = later.subspan(1);
        for (size_t ahead = 0; ahead < kPrefetched && !later.empty(); ahead += 2)
            __builtin_prefetch(later.front().notes.data() + ahead);
    }

    void lookAhead(const Keys& keys, size_t leaf)
    {
        if (end - next > 1) [[likely]]
            secondKey = keys.of(next[1], leaf);
        else
            secondKey = later.empty() ? kExhausted : keys.of(later.front().notes.front(), leaf);
    }
};

/// Not inlined, so that the contest stays in registers. Returns the end of the batch.
template <typename Contest>
[[gnu::noinline, gnu::flatten]] Note* fillBatch(Contest& kept, Timestamp base, std::span<Cursor> cursors,
                                                Note* to)
{
    Contest contest = std::move(kept);
    const Keys keys(base, Contest::leafBitsFor(cursors.size()));
    uint64_t winner = contest.winner();
    for (const Note* const end = to + kBatchSize; to < end && winner != kExhausted; ++to) {
        const size_t leaf = keys.leafOf(winner);
        Cursor& cursor = cursors[leaf];
        const Note* const note = cursor.next++;
        winner = contest.replace(leaf, cursor.secondKey);
        __builtin_prefetch(note + kPrefetched);
        if (cursor.end - note > 2) [[likely]] {
            cursor.secondKey = keys.of(note[2], leaf);
        } else {
            if (cursor.next == cursor.end)
                cursor.openNextRun();
            cursor.lookAhead(keys, leaf);
        }
        std::memcpy(to, note, sizeof(Note));
    }
    kept = std::move(contest);
    return to;
}

template <typename Contest>
void mergeStretch(std::span<Cursor> cursors, const std::function<void(std::span<const Note>)>& take)
{
    const Timestamp base =
        std::ranges::min(cursors, {}, [](const Cursor& each) { return each.next->time; }).next->time;
    const Keys keys(base, Contest::leafBitsFor(cursors.size()));
    std::vector<uint64_t> firstKeys;
    for (size_t leaf = 0; leaf < cursors.size(); ++leaf) {
        firstKeys.push_back(keys.of(*cursors[leaf].next, leaf));
        cursors[leaf].lookAhead(keys, leaf);
    }
    Contest contest(firstKeys);
    std::array<Note, kBatchSize> batch;
    while (contest.winner() != kExhausted)
        take({batch.data(), fillBatch(contest, base, cursors, batch.data())});
}

} // namespace

void merge(std::vector<NoteRun> runs, const std::function<void(std::span<const Note>)>& take)
{
    std::vector<Cursor> cursors;
    for (auto first = runs.begin(); first != runs.end();) {
        const auto last =
            std::find_if(first, runs.end(), [&](const NoteRun& run) { return run.stream != first->stream; });
        cursors.emplace_back(Cursor{.later = {first, last}}).openNextRun();
        first = last;
    }
    while (cursors.size() > 1) {
        if (cursors.size() <= 8)
            mergeStretch<Ladder<8>>(cursors, take);
        else if (cursors.size() <= 16)
            mergeStretch<Ladder<16>>(cursors, take);
        else
            mergeStretch<Tournament>(cursors, take);
        std::erase_if(cursors, [](const Cursor& cursor) { return !cursor.next; });
    }
    for (Cursor& cursor : cursors) {
        for (; cursor.next; cursor.openNextRun())
            take({cursor.next, cursor.end});
    }
}

} // namespace tracefin
