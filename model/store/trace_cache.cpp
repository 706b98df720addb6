// A Trace in the index on disk. The blocks are copied out of it, and their columns stay there.

#include "model/base/failure.h"
#include "model/base/huge_pages.h"
#include "model/store/cache_file.h"
#include "model/store/trace.h"

namespace tracefin {

void Trace::save(CacheWriter& writer) const
{
    writer(m_columns, m_palettes, plain(m_range), m_typeCounts, m_pids, m_warnings, m_streams.size());
    for (size_t index = 0; index < m_streams.size(); ++index) {
        const auto& [blocks, gaps] = m_streams[index];
        writer(m_recording->streams[index].chunkCount, plain(gaps), blocks.size());
        for (Block block : blocks) {
            block.m_columns = std::bit_cast<const uint8_t*>(writer.placeOf(block.m_columns));
            block.m_palettes = std::bit_cast<const uint8_t*>(writer.placeOf(block.m_palettes));
            writer(plain(block));
        }
    }
}

Trace::Trace(std::shared_ptr<const Recording> recording, CacheReader& reader) : Trace(std::move(recording))
{
    const auto expect = [&](size_t count) {
        size_t saved = 0;
        if (reader(saved); saved != count)
            throw Failure("it is the index of other events");
    };
    reader(m_columns, m_palettes, plain(m_range), m_typeCounts, m_pids, m_warnings);
    expect(m_streams.size());
    for (size_t index = 0; index < m_streams.size(); ++index) {
        auto& [blocks, gaps] = m_streams[index];
        expect(m_recording->streams[index].chunkCount);
        size_t count = 0;
        reader(plain(gaps), count);
        reserveOnHugePages(blocks, count);
        for (Block block; blocks.size() < count; blocks.push_back(block)) {
            reader(plain(block));
            for (const uint8_t** place : {&block.m_columns, &block.m_palettes})
                *place = reader.dataAt<uint8_t>(std::bit_cast<uint64_t>(*place), 1).data();
        }
    }
}

} // namespace tracefin
