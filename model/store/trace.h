#pragma once

// A loaded recording: the index of every stream, and the way back from the index to the payloads.
//
// Within a stream, blocks and gaps are in time order, and positions count the events from 0 without holes.
// There is no list of all events in order. Whoever needs that order merges the streams by time, tie and
// stream.
//
// Payloads stay in the file, which may shrink or be rewritten while it is open. The index is therefore the
// authority: an event that the file no longer has keeps its time, type and pid, and has no fields.

#include "model/store/block.h"
#include "model/store/recording.h"

#include <list>

namespace tracefin {

struct Stream {
    std::vector<Block> blocks;
    std::vector<Gap> gaps;

    int64_t size() const { return blocks.empty() ? 0 : blocks.back().position + std::ssize(blocks.back()); }
    /// The index of the first block that ends at or after `time`.
    size_t blockFrom(Timestamp time) const;
    /// The index of the block that holds the event at `position`.
    size_t blockOf(int64_t position) const;
};

/// An event that keeps its payload alive.
using EventHandle = std::shared_ptr<const Event>;

/// The index of a whole recording. The loader builds it; after that it never changes, and any thread may read
/// it.
class Trace {
public:
    explicit Trace(std::shared_ptr<const Recording> recording);
    /// From an index on disk. Throws Failure if that is not the index of this recording.
    Trace(std::shared_ptr<const Recording> recording, CacheReader& reader);
    void save(CacheWriter& writer) const;

    const Recording& recording() const { return *m_recording; }
    const Schema& schema() const { return m_recording->schema; }
    const std::vector<Stream>& streams() const { return m_streams; }
    std::optional<Cpu> cpuOf(StreamId stream) const { return m_recording->streams[slot(stream)].cpu; }
    /// The CPUs that have a stream, in order.
    std::vector<Cpu> cpus() const;
    /// How many of them have events.
    int64_t busyCpuCount() const;

    /// From the first event to the last, inclusive.
    TimeRange range() const { return m_range; }
    int64_t eventCount() const;
    int64_t lostEventCount() const;
    /// The types that occur, with their counts.
    const std::map<TypeId, int64_t>& typeCounts() const { return m_typeCounts; }
    bool has(std::string_view eventName) const;
    /// Every pid that emits an event or is named by one, in order.
    const std::vector<Pid>& pids() const { return m_pids; }
    const std::vector<std::string>& warnings() const { return m_warnings; }

    /// Reads the payload back through a small cache. If the file has changed meanwhile, the payload is empty.
    EventHandle event(StreamId stream, const Block& block, size_t index) const;
    /// The same for bulk work, from a chunk that the caller has read.
    static Event eventIn(const Chunk& chunk, StreamId stream, const Block& block, size_t index);
    /// Throws Failure if the chunk lacks events of the block. For whoever must not make do without fields.
    static void checkUnchanged(const Chunk& chunk, const Block& block);
    /// The same for the last block of each stream, which a file that is cut or rewritten cannot keep.
    void checkUnchanged() const;

private:
    friend class Indexer;

    struct CachedChunk {
        StreamId stream;
        uint32_t index;
        std::shared_ptr<const Chunk> chunk;
    };
    std::shared_ptr<const Chunk> chunk(StreamId stream, uint32_t index) const;

    std::shared_ptr<const Recording> m_recording;
    Arena m_columns;
    Arena m_palettes;
    std::vector<Stream> m_streams;
    TimeRange m_range{Timestamp{}, Timestamp{}};
    std::map<TypeId, int64_t> m_typeCounts;
    std::vector<Pid> m_pids;
    std::vector<std::string> m_warnings;

    mutable std::mutex m_cacheMutex;
    mutable std::list<CachedChunk> m_recentChunks;
    mutable size_t m_cachedBytes = 0;
};

} // namespace tracefin
