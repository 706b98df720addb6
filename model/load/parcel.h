#pragma once

#include "model/store/block.h"

namespace tracefin {

/// A chunk on its way from the file to the index and the analyses.
struct Parcel {
    StreamId stream{};
    size_t chunkIndex = 0;
    bool endsStream = false;
    Chunk chunk;
    ChunkIndex index;
    /// Events whose time stepped back, and has been held at the previous one.
    int64_t heldBack = 0;

    std::vector<Gap> gaps;
    /// One for each gap.
    std::vector<Event> gapEvents;
    /// For each analysis, what it subscribed to.
    std::vector<std::vector<const Event*>> picks;

    /// Makes times monotonic and no earlier than `floor`, since every search relies on that.
    void holdTimesAbove(Timestamp floor)
    {
        for (Event& event : chunk.events) {
            if (event.time < floor) [[unlikely]] {
                event.time = floor;
                ++heldBack;
            }
            floor = event.time;
        }
    }
};

} // namespace tracefin
