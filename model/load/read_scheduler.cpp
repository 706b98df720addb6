#include "model/load/read_scheduler.h"

#include <cassert>
#include <queue>

namespace tracefin {

ReadScheduler::ReadScheduler(const std::vector<std::vector<uint32_t>>& chunks, bool keepsInStep)
    : m_chunks(chunks), m_keepsInStep(keepsInStep), m_streams(chunks.size())
{
}

Round ReadScheduler::planNext()
{
    // Cores wait for each other between rounds, so those are short only where their notes take room.
    // A round also takes a step for each stream, so with thousands of streams it has to read more.
    const size_t chunkCount = std::max<size_t>(m_keepsInStep ? 64 : 256, m_streams.size() / 8);
    using Guess = std::tuple<Timestamp, size_t, size_t>; // Time reached, chunks taken, stream.
    std::priority_queue<Guess, std::vector<Guess>, std::greater<>> lagging;
    for (size_t stream = 0; stream < m_streams.size(); ++stream) {
        if (hasMore(stream))
            lagging.emplace(m_keepsInStep ? m_streams[stream].reached : kMinTime, 0, stream);
    }

    Round round;
    for (size_t spare = 0; round.size() < chunkCount && !lagging.empty(); ++spare) {
        if (spare == m_decodedChunks.size())
            m_decodedChunks.push_back(std::make_shared<DecodedChunk>());
        if (m_decodedChunks[spare].use_count() > 1)
            continue;
        const auto [time, taken, stream] = lagging.top();
        lagging.pop();
        DecodedChunk& decoded = *round.emplace_back(m_decodedChunks[spare]);
        decoded.stream = static_cast<StreamId>(stream);
        decoded.chunkIndex = m_chunks[stream][m_streams[stream].taken++];
        decoded.endsStream = !hasMore(stream);
        const Duration pace = m_keepsInStep ? m_streams[stream].pace : 0ns;
        if (hasMore(stream))
            lagging.emplace(time + std::min(pace, kMaxTime - time), taken + 1, stream);
    }
    return round;
}

void ReadScheduler::recordRead(const DecodedChunk& decoded)
{
    if (decoded.eventCount == 0)
        return;
    State& state = m_streams[slot(decoded.stream)];
    assert(state.reached <= decoded.extent.start);
    state.pace = decoded.extent.end - (state.reached == kMinTime ? decoded.extent.start : state.reached);
    state.reached = decoded.extent.end;
}

Timestamp ReadScheduler::horizon() const
{
    Timestamp earliest = kMaxTime;
    for (size_t stream = 0; stream < m_streams.size(); ++stream) {
        if (hasMore(stream))
            earliest = std::min(earliest, m_streams[stream].reached);
    }
    return earliest;
}

} // namespace tracefin
