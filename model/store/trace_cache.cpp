// A Trace in the index on disk. The blocks are copied out of it, and their columns stay there.

#include "model/base/failure.h"
#include "model/base/huge_pages.h"
#include "model/store/cache_file.h"
#include "model/store/trace.h"

namespace tracefin {

void Trace::save(CacheWriter& writer) const
{
    writer(m_arena, plain(m_range), m_typeCounts, m_pids, m_warnings, m_streams.size());
    for (size_t index = 0; index < m_streams.size(); ++index) {
        const auto& [blocks, gaps] = m_streams[index];
        writer(m_recording->streams[index].chunkCount, plain(gaps), blocks.size());
        for (Block block : blocks) {
            store(&block.m_columns, static_cast<uintptr_t>(writer.placeOf(block.m_columns)));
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
    reader(m_arena, plain(m_range), m_typeCounts, m_pids, m_warnings);
    expect(m_streams.size());
    for (size_t index = 0; index < m_streams.size(); ++index) {
        auto& [blocks, gaps] = m_streams[index];
        expect(m_recording->streams[index].chunkCount);
        size_t count = 0;
        reader(plain(gaps), count);
        reserveOnHugePages(blocks, count);
        for (Block block; blocks.size() < count; blocks.push_back(block)) {
            reader(plain(block));
            block.m_columns =
                reader.dataAt<uint8_t>(reinterpret_cast<uintptr_t>(block.m_columns), block.size()).data();
        }
    }
}

} // namespace tracefin
