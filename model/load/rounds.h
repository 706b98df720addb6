#pragma once

#include "model/load/parcel.h"

namespace tracefin {

/// Decides which chunks are read next.
class Rounds {
public:
    /// `chunks` lists those of each stream. To keep in step, the streams that lag most in time go first.
    /// Otherwise they take turns, which gives each core a stream of its own.
    Rounds(const std::vector<std::vector<uint32_t>>& chunks, bool keepsInStep);

    /// Empty when all have been read. The parcels are those of earlier rounds, once nobody holds them.
    Round planNext();
    /// Each stream's in order, but several streams at once.
    void noteRead(const Parcel& parcel);

    Timestamp reached(StreamId stream) const { return m_streams[slot(stream)].reached; }
    /// Every event before this time has been read.
    Timestamp horizon() const;

private:
    struct alignas(64) State {
        size_t taken = 0;
        Timestamp reached = kDawn;
        /// How far its last chunk got it.
        Duration pace{};
    };

    bool hasMore(size_t stream) const { return m_streams[stream].taken < m_chunks[stream].size(); }

    const std::vector<std::vector<uint32_t>>& m_chunks;
    bool m_keepsInStep;
    std::vector<State> m_streams;
    std::vector<std::shared_ptr<Parcel>> m_parcels;
};

} // namespace tracefin
