#pragma once

#include "model/load/decoded_chunk.h"

namespace tracefin {

/// Decides which chunks are read next.
class ReadScheduler {
public:
    /// `chunks` lists those of each stream. To keep in step, the streams that lag most in time go first.
    /// Otherwise they take turns, which gives each core a stream of its own.
    ReadScheduler(const std::vector<std::vector<uint32_t>>& chunks, bool keepsInStep);

    /// Empty when all have been read. It reuses the objects of earlier rounds, once nobody holds them.
    Round planNext();
    /// Each stream's in order, but several streams at once.
    void recordRead(const DecodedChunk& decoded);

    Timestamp reached(StreamId stream) const { return m_streams[slot(stream)].reached; }
    /// Every event before this time has been read.
    Timestamp horizon() const;

private:
    struct alignas(64) State {
        size_t taken = 0;
        Timestamp reached = kMinTime;
        /// How far its last chunk got it.
        Duration pace{};
    };

    bool hasMore(size_t stream) const { return m_streams[stream].taken < m_chunks[stream].size(); }

    const std::vector<std::vector<uint32_t>>& m_chunks;
    bool m_keepsInStep;
    std::vector<State> m_streams;
    std::vector<std::shared_ptr<DecodedChunk>> m_decodedChunks;
};

} // namespace tracefin
