#pragma once

#include "model/base/progress.h"
#include "model/formats/common/event_writer.h"
#include "model/formats/common/spill.h"

namespace tracefin::transcode {

/// Events of any streams that were sorted together.
struct Run {
    /// Of each stream, in order.
    std::vector<ChunkPlace> chunks;
    Timestamp first = kMaxTime;
    Timestamp last = kMinTime;
    /// How many events have the time `last`.
    size_t lastTies = 0;
};

/// Deals records that come in time order to the chunks of their streams.
class RunWriter {
public:
    RunWriter(Spill& spill, bool numbersTies);

    void add(StreamKey stream, const uint8_t* record);
    Timestamp reached() const { return m_run.last; }
    /// After this it starts a new run.
    Run finish();

private:
    struct OpenChunk {
        ChunkPlace place;
        size_t records = 0;
        std::vector<uint8_t> bytes;
    };

    void close(OpenChunk& chunk);

    Spill& m_spill;
    bool m_numbersTies;
    std::vector<OpenChunk> m_open;
    Run m_run;
};

/// Returns the chunks of runs, given in the order they were written, in an order of time for each stream.
/// Runs that overlap in time are merged into new ones, which takes memory for one chunk of each stream of
/// each.
std::vector<ChunkPlace> putInOrder(Spill& spill, std::vector<Run> runs, bool numbersTies, Progress& progress);

} // namespace tracefin::transcode
