#pragma once

#include "model/sql/relation.h"

namespace tracefin::sql {

/// Goes through one stream's events that are within some limits. It works on the index alone, and reads a
/// chunk only when a payload is asked for.
class EventWalk {
public:
    /// `types` says by TypeId which are wanted. It and `limits` must outlive the walk.
    EventWalk(const Source& source, StreamId stream, const Limits& limits, const std::vector<uint8_t>& types);

    /// Starts anew, after the limits have changed.
    void restart();
    bool next() { return ++m_match < m_matchCount || nextBlock(); }

    StreamId stream() const { return m_stream; }
    const Block& block() const { return *m_block; }
    size_t index() const { return m_matches[m_match]; }
    Event event();

private:
    struct HeldChunk {
        std::optional<uint32_t> index;
        Chunk chunk;
    };

    bool nextBlock();
    bool isInRange(size_t block) const;
    bool mayMatch(size_t block) const;
    void findMatches(size_t number);
    void readAhead();

    const Source& m_source;
    StreamId m_stream;
    const std::vector<Block>& m_blocks;
    const Limits& m_limits;
    const std::vector<uint8_t>& m_types;

    /// 1, or -1 as it wraps.
    size_t m_step = 1;
    size_t m_nextBlock = 0;
    const Block* m_block = nullptr;
    std::vector<uint16_t> m_matches;
    size_t m_matchCount = 0;
    size_t m_match = 0;

    std::vector<HeldChunk> m_held;
    size_t m_current = 0;
    size_t m_chunksAtOnce = 1;
};

} // namespace tracefin::sql
