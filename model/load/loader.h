#pragma once

// The loader reads the chunks of a recording once, on every core, and feeds their events to the analyses.
// The first load and every later reread go through it; a ChunkHandler holds what differs between the two.
//
// It assumes that each stream is in time order and that each chunk decodes on its own, as the pages of one
// CPU's ring buffer do. It assumes nothing about how streams interleave.
//
// It works in rounds. A round reads a fixed number of chunks from the streams that lag most in time, while
// the analyses consume what the round before has read. Within a round, each stream's chunks form a queue, and
// a worker keeps to one queue for as long as it can:
//
//   1. The worker decodes a chunk, and the handler prepares it. Many chunks can be at this step at once.
//   2. When the chunk before it has been admitted, the handler admits it. Analyses that treat each stream
//      alone get its events now, while they are in the core's cache.
//   3. For the other analyses, the worker reduces each event to a note. They get those in the next round.
//
// So memory stays bounded whatever the size of the file, and no result depends on the number of cores.

#include "model/load/read_scheduler.h"
#include "model/load/subscriber.h"

namespace tracefin {

/// What a load or a reread does to each chunk, besides feeding it to the analyses.
class ChunkHandler {
public:
    virtual ~ChunkHandler() = default;

    /// Fills in the blocks of `decoded`. It is called on any core, right after the chunk has been read.
    /// `floor` is the time that the stream had reached before it, if the chunk is known to start earlier.
    virtual void prepare(DecodedChunk& decoded, Chunk& chunk, Timestamp floor) const = 0;
    /// Fills in the gaps of `decoded`. Each stream's chunks come in order, but several streams come at once.
    virtual void admit(DecodedChunk& decoded, const Chunk& chunk) = 0;
    /// Is called for one chunk at a time, while the next round is being read.
    virtual void commit(const DecodedChunk& /*decoded*/) {}
    /// The time of the trace's first event. It is asked between rounds, once every stream has shown its
    /// first.
    virtual Timestamp traceStart() const = 0;
};

class Loader {
public:
    /// `chunks` lists the chunks to read of each stream. All arguments must outlive the loader.
    Loader(const Recording& recording, const std::vector<std::vector<uint32_t>>& chunks,
           ChunkHandler& handler, std::span<Subscriber> subscribers);
    ~Loader();

    /// Returns when every subscriber has had all its events. Throws Cancelled.
    void run(Progress& progress);

private:
    class Worker;

    void runRound(const Round& round, const Round& previous);

    const Recording& m_recording;
    ChunkHandler& m_handler;
    std::span<Subscriber> m_subscribers;
    ReadScheduler m_scheduler;
    size_t m_chunkCount = 0;
    /// By core. Each is made on its own core, at the first round.
    std::vector<std::unique_ptr<Worker>> m_workers;
};

} // namespace tracefin
