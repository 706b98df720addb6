#pragma once

#include "model/plugin/notes.h"
#include "model/store/block.h"

namespace tracefin {

/// What comes of one chunk, on its way to the index and the analyses.
struct alignas(64) Parcel {
    StreamId stream{};
    size_t chunkIndex = 0;
    bool endsStream = false;

    size_t eventCount = 0;
    /// From the first event to the last.
    TimeRange extent;
    uint64_t damagedBytes = 0;
    /// Events whose time stepped back, and has been held at the previous one.
    int64_t heldBack = 0;
    std::vector<Block> blocks;
    /// For each type of each block, in their order.
    std::vector<uint16_t> typeCounts;
    /// One for each analysis.
    std::vector<RawVector<Note>> pads;

    /// Most parcels leave their chunk behind, so that the next one is unpacked into memory that is in cache.
    /// They keep it if an analysis will read its events later.
    bool holdsChunk = false;
    Chunk chunk;

    std::vector<Gap> gaps;
    /// One for each gap.
    std::vector<Event> gapEvents;
};

/// The parcels that are read at the same time. Each stream's are in order.
using Round = std::vector<std::shared_ptr<Parcel>>;

} // namespace tracefin
