#include "model/formats/uftrace/source.h"

#include "model/base/failure.h"

namespace tracefin::uftrace {

Source::Source(const Folder& folder, std::string name)
    : m_folder(folder), m_name(std::move(name)), m_file(folder.open(m_name))
{
    constexpr uint64_t kLarge = 1 << 20;
    constexpr int kHighestKeptDescriptor = 512;
    m_size = m_file->size();
    if (m_size < kLarge || m_file->descriptor() > kHighestKeptDescriptor)
        m_file.reset();
}

void Source::addChunksOf(uint64_t chunkSize)
{
    for (uint64_t start = 0; start < m_size; start += chunkSize)
        addChunk(start);
}

size_t Source::chunkSize(size_t index) const
{
    return (index + 1 < m_starts.size() ? m_starts[index + 1] : m_size) - m_starts[index];
}

size_t Source::fetch(uint64_t offset, size_t size, Chunk& into) const
{
    uint8_t* const bytes = into.reset(size);
    try {
        return m_file ? m_file->read(offset, bytes, size) : m_folder.open(m_name)->read(offset, bytes, size);
    } catch (const Failure&) {
        return 0; // A bad sector costs one chunk, not the trace.
    }
}

} // namespace tracefin::uftrace
