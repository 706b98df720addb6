#include "model/load/rounds.h"

#include <queue>

namespace tracefin {

Rounds::Rounds(const std::vector<std::vector<uint32_t>>& chunks, bool keepsInStep)
    : m_chunks(chunks), m_keepsInStep(keepsInStep), m_streams(chunks.size())
{
}

Round Rounds::planNext()
{
    // Cores wait for each other between rounds, so those are short only where their notes take room.
    const size_t chunkCount = m_keepsInStep ? 64 : 256;
    using Guess = std::tuple<Timestamp, size_t, size_t>; // Time reached, chunks taken, stream.
    std::priority_queue<Guess, std::vector<Guess>, std::greater<>> lagging;
    for (size_t stream = 0; stream < m_streams.size(); ++stream) {
        if (hasMore(stream))
            lagging.emplace(m_keepsInStep ? m_streams[stream].reached : kDawn, 0, stream);
    }

    Round round;
    for (size_t spare = 0; round.size() < chunkCount && !lagging.empty(); ++spare) {
        if (spare == m_parcels.size())
            m_parcels.push_back(std::make_shared<Parcel>());
        if (m_parcels[spare].use_count() > 1)
            continue;
        const auto [time, taken, stream] = lagging.top();
        lagging.pop();
        Parcel& parcel = *round.emplace_back(m_parcels[spare]);
        parcel.stream = static_cast<StreamId>(stream);
        parcel.chunkIndex = m_chunks[stream][m_streams[stream].taken++];
        parcel.endsStream = !hasMore(stream);
        const Duration pace = m_keepsInStep ? m_streams[stream].pace : 0ns;
        if (hasMore(stream))
            lagging.emplace(time + std::min(pace, kDusk - time), taken + 1, stream);
    }
    return round;
}

void Rounds::noteRead(const Parcel& parcel)
{
    if (parcel.eventCount == 0)
        return;
    State& state = m_streams[slot(parcel.stream)];
    state.pace = parcel.extent.end - (state.reached == kDawn ? parcel.extent.start : state.reached);
    state.reached = parcel.extent.end;
}

Timestamp Rounds::horizon() const
{
    Timestamp earliest = kDusk;
    for (size_t stream = 0; stream < m_streams.size(); ++stream) {
        if (hasMore(stream))
            earliest = std::min(earliest, m_streams[stream].reached);
    }
    return earliest;
}

} // namespace tracefin
