#pragma once

#include "model/formats/uftrace/folder.h"
#include "model/store/event.h"

namespace tracefin::uftrace {

/// One file of a recording that is a stream of events.
class Source {
public:
    Source(const Folder& folder, std::string name);
    virtual ~Source() = default;

    const std::string& name() const { return m_name; }
    uint64_t size() const { return m_size; }
    size_t chunkCount() const { return m_starts.size(); }
    /// For the index on disk.
    const std::vector<uint64_t>& chunkStarts() const { return m_starts; }
    void setChunkStarts(std::vector<uint64_t> starts) { m_starts = std::move(starts); }
    /// Thread-safe.
    virtual void read(StreamId stream, size_t index, Chunk& into) const = 0;

protected:
    void addChunk(uint64_t start) { m_starts.push_back(start); }
    /// Leaves out the rest of the file.
    void endAt(uint64_t size) { m_size = size; }
    void addChunksOf(uint64_t chunkSize);
    uint64_t chunkStart(size_t index) const { return m_starts[index]; }
    size_t chunkSize(size_t index) const;
    /// Empties `into`, and fills its bytes with up to `size` of the file's. Returns how many there were.
    size_t fetch(uint64_t offset, size_t size, Chunk& into) const;

private:
    const Folder& m_folder;
    std::string m_name;
    uint64_t m_size = 0;
    /// Only a large file stays open: there may be more threads than descriptors.
    std::shared_ptr<File> m_file;
    std::vector<uint64_t> m_starts;
};

} // namespace tracefin::uftrace
