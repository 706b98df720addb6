#include "output/cpu_extent.h"

#include "output/bytes.h"

#include <algorithm>

namespace tracefin::record {
namespace {

constexpr uint64_t kFirstExtent = uint64_t{256} * 1024;
constexpr uint64_t kGrowth = 4;
constexpr uint64_t kCopyPace = 4;
constexpr uint64_t kFewestChunks = 5; // so that the newer half always leaves room for one more
constexpr size_t kChunkHeaderSize = 8;

} // namespace

Result<> CpuExtent::append(const Packed& chunk, const UpdateTable& updateTable)
{
    const std::string stored = chunk.stored();
    if (stored.size() > m_limit / kFewestChunks)
        return fail("a chunk of {} bytes does not suit a limit of {}", stored.size(), m_limit);
    while (m_end.offset + stored.size() > m_home.size)
        TRY(finishMove(updateTable));

    TRY(m_file.write(m_home.offset + m_end.offset, stored));
    TRY(writeCount(m_home, m_end.chunks + 1));
    if (m_end.offset <= m_limit / 2)
        m_middle = m_end;
    m_end = {m_end.offset + stored.size(), m_end.chunks + 1};
    TRY(updateTable());

    if (m_home.size - m_end.offset < m_home.size / kCopyPace)
        return advanceMove(kCopyPace * stored.size());
    return {};
}

void CpuExtent::abandonMove()
{
    if (m_move)
        m_file.discard(m_move->target);
    m_move.reset();
}

Result<> CpuExtent::startMove()
{
    const uint64_t size = std::min(std::max(m_home.size * kGrowth, kFirstExtent), m_limit);
    const Extent target = m_formerHome.size == size ? m_formerHome : TRY(m_file.reserve(size));
    m_move = Move{target};
    return size == m_home.size ? dropOlderHalf() : Result<>();
}

Result<> CpuExtent::dropOlderHalf()
{
    const uint64_t offset = m_home.offset + m_middle.offset;
    const std::string header = TRY(m_file.read(offset, kChunkHeaderSize));
    ByteReader sizes(header);
    const uint32_t packedSize = sizes.u32();
    const Packed oldest{sizes.u32(), TRY(m_file.read(offset + kChunkHeaderSize, packedSize))};

    const std::string marked = TRY(markedAsFollowingLoss(oldest, m_page)).stored();
    TRY(m_file.write(m_move->target.offset + m_move->writeOffset, marked));
    m_move->readOffset = m_middle.offset + kChunkHeaderSize + packedSize;
    m_move->writeOffset += marked.size();
    m_move->droppedChunks = m_middle.chunks;
    return {};
}

Result<> CpuExtent::advanceMove(uint64_t bytes)
{
    if (!m_move)
        TRY(startMove());
    bytes = std::min(bytes, m_end.offset - m_move->readOffset);
    TRY(m_file.copy(m_file, {m_home.offset + m_move->readOffset, bytes},
                    m_move->target.offset + m_move->writeOffset));
    m_move->readOffset += bytes;
    m_move->writeOffset += bytes;
    return {};
}

Result<> CpuExtent::finishMove(const UpdateTable& updateTable)
{
    TRY(advanceMove(m_end.offset));
    const Position end{m_move->writeOffset, m_end.chunks - m_move->droppedChunks};
    TRY(writeCount(m_move->target, end.chunks));
    if (m_move->droppedChunks)
        m_middle = end;
    m_end = end;
    m_formerHome = std::exchange(m_home, m_move->target);
    m_move.reset();
    TRY(updateTable());
    m_file.discard(m_formerHome);
    return {};
}

Result<> CpuExtent::writeCount(Extent extent, uint32_t chunks)
{
    return m_file.write(extent.offset, ByteWriter().u32(chunks).take());
}

} // namespace tracefin::record
