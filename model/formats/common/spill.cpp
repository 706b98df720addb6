#include "model/formats/common/spill.h"

#include "model/base/parallel.h"

namespace tracefin::transcode {
namespace {

constexpr size_t kMostParts = 8;

} // namespace

Spill::Spill() : m_parts(std::min(threadCount(), kMostParts))
{
    for (Part& part : m_parts)
        part.file = File::temporary();
}

Spill::Spill(std::shared_ptr<File> file) : m_parts(1)
{
    m_parts.front().file = std::move(file);
}

uint64_t Spill::append(std::string_view bytes)
{
    size_t index = 0;
    while (index + 1 < m_parts.size() && !m_parts[index].writing.try_lock())
        ++index;
    if (index + 1 == m_parts.size())
        m_parts[index].writing.lock();
    const std::scoped_lock lock(std::adopt_lock, m_parts[index].writing);
    return m_parts[index].file->append(bytes) * kMostParts + index;
}

uint64_t Spill::advanced(uint64_t place, uint64_t bytes)
{
    return place + bytes * kMostParts;
}

size_t Spill::read(uint64_t place, void* into, size_t size) const
{
    return m_parts[place % kMostParts].file->read(place / kMostParts, into, size);
}

} // namespace tracefin::transcode
