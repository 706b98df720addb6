#include "model/load/type_groups.h"

#include <utility>

namespace tracefin {

void TypeGroups::sort(std::span<const Event> events)
{
    m_groups.clear();
    m_positions.resize(std::max(m_positions.size(), events.size()));
    uint32_t* const cursors = m_cursors.data();
    uint32_t* const positions = m_positions.data();
    for (const Event& event : events) {
        if (cursors[slot(event.type)]++ == 0) [[unlikely]]
            m_groups.push_back({event.type});
    }
    uint32_t start = 0;
    for (Group& group : m_groups) {
        const uint32_t count = std::exchange(cursors[slot(group.type)], start);
        group.positions = {positions + start, count};
        start += count;
    }
    for (uint32_t position = 0; const Event& event : events)
        positions[cursors[slot(event.type)]++] = position++;
    for (const Group& group : m_groups)
        cursors[slot(group.type)] = 0;
}

} // namespace tracefin
