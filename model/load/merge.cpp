#include "model/load/merge.h"

#include <bit>

namespace tracefin {
namespace {

constexpr size_t kBatchSize = 256;
constexpr unsigned kTieBits = 16;
constexpr uint64_t kExhausted = ~uint64_t{0};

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

    uint64_t firstWinner() const { return m_losers[0]; }

    uint64_t replace(size_t leaf, uint64_t key)
    {
        for (size_t node = (m_leaves + leaf) / 2; node > 0; node /= 2) {
            const uint64_t rival = m_losers[node];
            const uint64_t winner = std::min(rival, key);
            m_losers[node] = rival ^ key ^ winner;
            key = winner;
        }
        return key;
    }

private:
    size_t m_leaves;
    std::vector<uint64_t> m_losers;
};

/// Packs time, tie and leaf into 64 bits. That leaves room for 2 to 140,000 seconds, depending on the number
/// of leaves; later notes count as exhausted, and wait for the next stretch.
class Keys {
public:
    Keys(Timestamp base, size_t leaves)
        : m_base(base),
          m_leafBits(static_cast<unsigned>(std::bit_width(leaves - 1))),
          m_reach(uint64_t{1} << (63 - kTieBits - m_leafBits))
    {
    }

    uint64_t of(const Note& note, size_t leaf) const
    {
        const auto offset = static_cast<uint64_t>(nanos(note.time - m_base));
        return offset < m_reach ? (offset << kTieBits | note.tie) << m_leafBits | leaf : kExhausted;
    }
    size_t leafOf(uint64_t key) const { return key & ((uint64_t{1} << m_leafBits) - 1); }

private:
    Timestamp m_base;
    unsigned m_leafBits;
    uint64_t m_reach;
};

/// One stream's place in its runs.
struct Cursor {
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
    }

    void lookAhead(const Keys& keys, size_t leaf)
    {
        if (end - next > 1) [[likely]]
            secondKey = keys.of(next[1], leaf);
        else
            secondKey = later.empty() ? kExhausted : keys.of(later.front().notes.front(), leaf);
    }
};

void mergeStretch(std::span<Cursor> cursors, const std::function<void(std::span<const Note>)>& take)
{
    const Keys keys(
        std::ranges::min(cursors, {}, [](const Cursor& each) { return each.next->time; }).next->time,
        cursors.size());
    std::vector<uint64_t> firstKeys;
    for (size_t leaf = 0; leaf < cursors.size(); ++leaf) {
        firstKeys.push_back(keys.of(*cursors[leaf].next, leaf));
        cursors[leaf].lookAhead(keys, leaf);
    }
    Tournament tournament(firstKeys);
    std::array<Note, kBatchSize> batch;
    for (uint64_t winner = tournament.firstWinner(); winner != kExhausted;) {
        size_t size = 0;
        for (; size < kBatchSize && winner != kExhausted; ++size) {
            const size_t leaf = keys.leafOf(winner);
            Cursor& cursor = cursors[leaf];
            winner = tournament.replace(leaf, cursor.secondKey);
            __builtin_prefetch(cursor.next + 16); // Another core wrote them.
            std::memcpy(&batch[size], cursor.next, sizeof(Note));
            if (++cursor.next == cursor.end) [[unlikely]]
                cursor.openNextRun();
            cursor.lookAhead(keys, leaf);
        }
        take({batch.data(), size});
    }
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
        mergeStretch(cursors, take);
        std::erase_if(cursors, [](const Cursor& cursor) { return !cursor.next; });
    }
    for (Cursor& cursor : cursors) {
        for (; cursor.next; cursor.openNextRun())
            take({cursor.next, cursor.end});
    }
}

} // namespace tracefin
