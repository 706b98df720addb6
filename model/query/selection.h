#pragma once

#include "model/query/predicate.h"

#include <queue>

namespace tracefin {

/// The events of one trace that a filter keeps: a running count for each block, and a bit for each event of
/// the blocks that are kept in part. The nth kept event of a stream is its *rank* n.
class Selection {
public:
    /// Keeps everything, and costs nothing.
    explicit Selection(const Trace& trace) : m_trace(&trace) {}

    bool keepsEverything() const { return m_streams.empty(); }
    int64_t count(StreamId stream) const;
    int64_t countIn(StreamId stream, size_t block) const;
    bool has(StreamId stream, size_t block, size_t index) const;
    /// How many kept events precede this place in the stream.
    int64_t rank(StreamId stream, size_t block, size_t index) const;
    /// The block, and the index in it, of the event with this rank.
    std::pair<size_t, size_t> locate(StreamId stream, int64_t rank) const;

private:
    friend class Scan;

    struct Kept {
        /// The two lists start at this block. No event outside of them is kept.
        size_t first = 0;
        /// One more than there are blocks.
        std::vector<int64_t> before;
        /// Null for a block that is kept whole, or not at all.
        std::vector<const uint64_t*> bits;

        int64_t countBefore(size_t block) const
        {
            return before[std::clamp(block, first, first + bits.size()) - first];
        }
        const uint64_t* bitsOf(size_t block) const
        {
            return block - first < bits.size() ? bits[block - first] : nullptr;
        }
    };

    const Trace* m_trace;
    std::vector<Kept> m_streams;
    std::shared_ptr<const Arena> m_arena;
};

/// Applies a filter on every core, from `focus` outwards, so that what the user looks at is ready first.
class Scan {
public:
    Scan(const Document& document, const Expression& expression, Timestamp focus = kMinTime);

    /// Does a few milliseconds of work. Returns whether any is left.
    bool advance(Progress& progress);
    int64_t matchesSoFar() const { return m_matches; }
    /// What has been found so far.
    std::shared_ptr<const Selection> selection() const;

private:
    struct Job {
        Duration distance;
        StreamId stream;
        uint32_t block;
        /// Towards the stream's next job: 1, or -1 before the focus.
        int32_t step;

        bool operator>(const Job& other) const { return distance > other.distance; }
    };
    struct Outcome {
        const uint64_t* bits = nullptr;
        size_t count = 0;
    };

    struct Scanned {
        /// The block at the focus, which is the first of `later`.
        size_t middle = 0;
        std::vector<Outcome> later;
        /// The nearest first.
        std::vector<Outcome> earlier;
    };

    void offer(StreamId stream, size_t block, int32_t step);
    Outcome scanBlock(StreamId stream, const Block& block) const;

    const Trace& m_trace;
    std::vector<Predicate> m_predicates;
    Timestamp m_focus;
    /// Of each stream, the nearest block on either side that has not been scanned.
    std::priority_queue<Job, std::vector<Job>, std::greater<>> m_nearest;
    size_t m_blockCount = 0;
    size_t m_done = 0;
    int64_t m_matches = 0;
    /// By stream. They grow outwards from the focus, so that the first rows do not wait for a million blocks.
    std::vector<Scanned> m_scanned;
    std::shared_ptr<Arena> m_arena = std::make_shared<Arena>();
};

/// Scans to the end.
std::shared_ptr<const Selection> select(const Document& document, const Expression& expression,
                                        Progress& progress);

} // namespace tracefin
