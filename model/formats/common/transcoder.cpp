#include "model/formats/common/transcoder.h"

#include "model/base/parallel.h"
#include "model/formats/common/store.h"

namespace tracefin {

using namespace transcode;

Transcoder::Transcoder(TranscodedRecording& recording, Ties ties)
    : m_recording(recording), m_store(std::make_unique<Store>(ties == Ties::AsWritten))
{
}

Transcoder::~Transcoder() = default;

void Transcoder::write(size_t pieces, const std::function<void(size_t, EventWriter&)>& work)
{
    const size_t first = std::exchange(m_pieceCount, m_pieceCount + pieces);
    parallelFor(pieces, [&](size_t piece) {
        auto writer = m_store->takeWriter();
        writer->openPiece(first + piece);
        work(piece, *writer);
        writer->closePiece();
        m_store->giveBack(std::move(writer));
    });
}

void Transcoder::loseEverywhere(const std::vector<Timestamp>& times)
{
    const size_t streams = m_store->catalog.streamCount();
    write(times.size(), [&](size_t index, EventWriter& out) {
        for (size_t stream = 0; stream < streams; ++stream)
            out.m_losses.emplace_back(static_cast<StreamKey>(stream), std::nullopt);
        out.m_latest = times[index];
    });
}

void Transcoder::finish(Progress& progress)
{
    const auto chunks = putInOrder(*m_store->spill, m_store->takeRuns(), m_store->numbersTies, progress);
    const std::vector<StreamId> streamIds = m_store->catalog.describeStreams(m_recording);
    m_recording.m_typeIds = m_store->catalog.describeTypes(m_recording);
    m_recording.m_spill = m_store->spill;
    m_recording.m_chunks.resize(streamIds.size());
    for (const ChunkPlace& place : chunks) {
        const size_t stream = slot(streamIds[place.stream]);
        m_recording.m_chunks[stream].push_back(place);
        ++m_recording.streams[stream].chunkCount;
    }
}

} // namespace tracefin
