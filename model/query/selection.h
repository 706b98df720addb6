#pragma once

#include "model/query/predicate.h"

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
        /// One more than there are blocks.
        std::vector<int64_t> before;
        /// Null for a block that is kept whole, or not at all.
        std::vector<const uint64_t*> bits;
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
    };
    struct Outcome {
        const uint64_t* bits = nullptr;
        size_t count = 0;
    };

    Outcome scanBlock(StreamId stream, const Block& block) const;

    const Trace& m_trace;
    std::vector<Predicate> m_predicates;
    std::vector<Job> m_jobs;
    size_t m_done = 0;
    size_t m_sorted = 0;
    int64_t m_matches = 0;
    std::vector<std::vector<Outcome>> m_outcomes;
    std::shared_ptr<Arena> m_arena = std::make_shared<Arena>();
};

/// Scans to the end.
std::shared_ptr<const Selection> select(const Document& document, const Expression& expression,
                                        Progress& progress);

} // namespace tracefin
