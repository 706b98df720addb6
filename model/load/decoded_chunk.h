#pragma once

#include "model/plugin/notes.h"
#include "model/store/block.h"

namespace tracefin {

/// What a worker has made of one chunk: its blocks for the index, and its notes for the analyses.
struct alignas(64) DecodedChunk {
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
    std::vector<RawVector<Note>> noteBuffers;

    /// The events usually stay with the worker, so that the next chunk is unpacked into memory that is in
    /// cache. They are kept here only if an analysis will read them later.
    bool holdsChunk = false;
    Chunk chunk;

    std::vector<Gap> gaps;
    /// One for each gap.
    std::vector<Event> gapEvents;
};

/// The chunks that are read at the same time. Each stream's are in order.
using Round = std::vector<std::shared_ptr<DecodedChunk>>;

} // namespace tracefin
