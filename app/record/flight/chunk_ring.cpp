#include "flight/chunk_ring.h"

#include <algorithm>
#include <map>

namespace tracefin::record {

Result<> ChunkRing::begin(Machine machine)
{
    m_page = machine.page;
    return m_next.begin(std::move(machine));
}

Result<> ChunkRing::add(Chunk chunk)
{
    if (m_released) {
        if (m_cutCpus.erase(chunk.cpu))
            chunk.pages = TRY(markedAsFollowingLoss(chunk.pages, m_page));
        return m_next.add(std::move(chunk));
    }
    // A quiet CPU makes tiny chunks, whose bookkeeping counts too.
    m_bytes += sizeof(Chunk) + chunk.pages.bytes.size();
    m_chunks.push_back(std::move(chunk));
    for (; m_bytes > m_capacity; m_chunks.pop_front()) {
        m_bytes -= sizeof(Chunk) + m_chunks.front().pages.bytes.size();
        m_cutCpus.insert(m_chunks.front().cpu);
    }
    return {};
}

Result<> ChunkRing::end(const Strings& statistics)
{
    TRY(release(Duration::min()));
    return m_next.end(statistics);
}

bool ChunkRing::reachesBackTo(Duration time) const
{
    return std::ranges::all_of(m_cutCpus, [&](uint32_t cpu) {
        const auto oldest = std::ranges::find(m_chunks, cpu, &Chunk::cpu);
        return oldest == m_chunks.end() || oldest->start <= time;
    });
}

Result<> ChunkRing::release(Duration time)
{
    std::map<uint32_t, Duration> firstKept;
    for (const Chunk& chunk : m_chunks)
        if (chunk.start <= time)
            firstKept[chunk.cpu] = chunk.start;

    m_released = true;
    for (Chunk& chunk : std::exchange(m_chunks, {})) {
        if (const auto first = firstKept.find(chunk.cpu);
            first != firstKept.end() && chunk.start < first->second)
            m_cutCpus.insert(chunk.cpu);
        else
            TRY(add(std::move(chunk)));
    }
    return {};
}

} // namespace tracefin::record
