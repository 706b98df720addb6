#include "model/live/backlog.h"

namespace tracefin::live {

void Backlog::add(std::shared_ptr<const Segment> segment)
{
    m_newestWeight += segment->weight;
    m_newest.push_back(std::move(segment));
}

void Backlog::trim(std::span<const TimeRange> wanted, std::optional<TimeRange> viewed)
{
    uint64_t room = m_limit / 4;
    while (m_newest.size() > 1 && m_newestWeight > m_limit - room) {
        m_newestWeight -= m_newest.front()->weight;
        m_older.push_back(std::move(m_newest.front()));
        m_newest.pop_front();
    }

    std::vector<bool> stays(m_older.size());
    const auto keep = [&](TimeRange range, uint64_t& allowance) {
        const auto countWhile = [&](const auto& test) {
            return static_cast<size_t>(std::ranges::partition_point(m_older, test) - m_older.begin());
        };
        const size_t first = countWhile([&](const auto& each) { return each->times.end <= range.start; });
        const size_t end = countWhile([&](const auto& each) { return each->times.start < range.end; });
        uint64_t weight = 0;
        for (size_t index = first; index < end; ++index)
            weight += stays[index] ? 0 : m_older[index]->weight;
        if (weight > allowance)
            return;
        allowance -= weight;
        for (size_t index = first; index < end; ++index)
            stays[index] = true;
    };
    for (const TimeRange range : wanted)
        keep(range, room);
    if (uint64_t unlimited = UINT64_MAX; viewed)
        keep(*viewed, unlimited);
    Segments kept;
    for (size_t index = 0; index < m_older.size(); ++index) {
        if (stays[index])
            kept.push_back(std::move(m_older[index]));
    }
    m_older = std::move(kept);
}

Segments Backlog::newest(uint64_t weight, Timestamp since) const
{
    auto first = m_newest.end();
    for (uint64_t taken = 0; first != m_newest.begin() && (taken < weight || (*first)->times.start > since);)
        taken += (*--first)->weight;
    return {first, m_newest.end()};
}

Segments Backlog::all() const
{
    Segments segments = m_older;
    segments.insert(segments.end(), m_newest.begin(), m_newest.end());
    return segments;
}

} // namespace tracefin::live
