#include "model/formats/tracedat/dat_recording.h"

#include "model/store/cache_file.h"

namespace tracefin::tracedat {

void DatRecording::save(CacheWriter& writer) const
{
    for (const CpuData& data : cpus)
        writer(plain(data.chunks), data.missing);
}

void DatRecording::read(StreamId stream, size_t index, Chunk& into) const
{
    const CpuData& data = cpus[slot(stream)];
    const ChunkPlace& place = data.chunks[index];
    uint8_t* const pages = into.reset(place.size + sizeof(uint64_t));
    size_t size = 0;
    std::optional<uint64_t> nextPageTime;
    try {
        if (data.compression == Compression::None) {
            const size_t peek = index + 1 < data.chunks.size() ? sizeof(uint64_t) : 0;
            size = file->read(place.offset, pages, place.size + peek);
            if (size > place.size)
                nextPageTime = load<uint64_t>(pages + place.size, layout.bigEndian);
        } else if (place.size > 0) {
            thread_local std::vector<uint8_t> packed;
            packed.resize(std::max<size_t>(packed.size(), place.storedSize));
            const size_t stored = file->read(place.offset, packed.data(), place.storedSize);
            size = decompress(data.compression, {packed.data(), stored}, {pages, place.size});
        }
    } catch (const Failure&) {
        size = 0; // A bad sector costs one chunk, not the trace.
    }

    PageLayout pageLayout = layout;
    pageLayout.pageSize = data.pageSize;
    walkPages(pageLayout, stream, size, nextPageTime, into);
    timeCorrection.apply(into.events, data.cpu, data.instance.empty());

    const bool isWhereFileEnds = index + 1 == data.chunks.size() && data.missing > 0;
    if ((size < place.size || place.size == 0) && !isWhereFileEnds) {
        into.damagedBytes +=
            place.size == 0 ? place.storedSize : place.size - size / data.pageSize * data.pageSize;
        into.losses.push_back({into.events.size()});
    }
}

} // namespace tracefin::tracedat
