#pragma once

#include "model/load/feeder.h"

namespace tracefin {

/// What a load or a replay does to each chunk, besides feeding it to the analyses.
class ParcelHandler {
public:
    virtual ~ParcelHandler() = default;

    /// On any core, right after the chunk has been read. Fills in the parcel's blocks. `floor` is the time
    /// that the stream has reached before it, where that is known to matter.
    virtual void prepare(Parcel& parcel, Chunk& chunk, Timestamp floor) const = 0;
    /// Each stream's in order, but several streams at once. Fills in the parcel's gaps.
    virtual void admit(Parcel& parcel, const Chunk& chunk) = 0;
    /// One at a time, beside the reading of the next round.
    virtual void commit(const Parcel& /*parcel*/) {}
    /// The time of the trace's first event. Asked between rounds, once every stream has shown its first.
    virtual Timestamp traceStart() const = 0;
};

/// Reads the listed chunks of each stream, once, on every core.
///
/// It works in rounds. Each round reads a fixed number of chunks from the streams that lag most in time,
/// while the analyses consume the previous round. So memory stays bounded, chunks are consumed while in
/// cache, and nothing depends on the number of threads.
void pump(const Recording& recording, const std::vector<std::vector<uint32_t>>& chunks,
          ParcelHandler& handler, std::span<Feeder> feeders, Progress& progress);

} // namespace tracefin
