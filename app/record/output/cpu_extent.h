#pragma once

#include "output/draft_file.h"
#include "output/packing.h"

#include <functional>
#include <optional>

namespace tracefin::record {

// One CPU's chunks in a file that is still growing.
//
// trace.dat wants them side by side, after their count, but all CPUs produce them at once. So each CPU writes
// into an extent with room to spare, and moves to a larger one when that is full. A CPU that has reached its
// limit moves to an extent of the same size, and takes only its newer half along.
//
// Copying a large extent in one go would stall the recording until events are lost. The copy therefore starts
// when a quarter of the extent is left, and advances four bytes for each one appended. The old extent is
// whole until the table points to the new one, so the file is valid at every moment.
class CpuExtent {
public:
    using UpdateTable = std::function<Result<>()>;

    CpuExtent(DraftFile& file, PageLayout page, uint64_t limit) : m_file(file), m_page(page), m_limit(limit)
    {
    }

    Result<> append(const Packed& chunk, const UpdateTable& updateTable);
    // The count and the chunks. Empty before the first chunk.
    Extent contents() const { return {m_home.offset, m_end.chunks ? m_end.offset : 0}; }
    void abandonMove();

private:
    struct Position {
        uint64_t offset = sizeof(uint32_t); // within an extent
        uint32_t chunks = 0;                // before it
    };
    struct Move {
        Extent target;
        uint64_t readOffset = sizeof(uint32_t);
        uint64_t writeOffset = sizeof(uint32_t);
        uint32_t droppedChunks = 0;
    };

    Result<> startMove();
    Result<> dropOlderHalf();
    Result<> advanceMove(uint64_t bytes);
    Result<> finishMove(const UpdateTable& updateTable);
    Result<> writeCount(Extent extent, uint32_t chunks);

    DraftFile& m_file;
    PageLayout m_page;
    uint64_t m_limit;
    Extent m_home;
    Extent m_formerHome;
    Position m_end;
    Position m_middle; // the chunk nearest to half the limit
    std::optional<Move> m_move;
};

} // namespace tracefin::record
