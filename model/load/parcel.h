#pragma once

#include "model/plugin/notes.h"
#include "model/store/block.h"

namespace tracefin {

/// What comes of one chunk, on its way to the index and the analyses.
struct Parcel {
    StreamId stream{};
    size_t chunkIndex = 0;
    bool endsStream = false;
    /// The time that the stream has reached before it, where that is known to matter.
    Timestamp floor = kDawn;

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
    /// What the analyses threw while they took notes, with the index of their pad.
    std::vector<std::pair<size_t, std::string>> failures;

    /// Most parcels leave their chunk behind, so that the next one is unpacked into memory that is in cache.
    /// They keep it if it has losses, or if an analysis will read its events.
    bool holdsChunk = false;
    Chunk chunk;

    std::vector<Gap> gaps;
    /// One for each gap.
    std::vector<Event> gapEvents;
};

} // namespace tracefin
