#include "model/load/type_groups.h"

namespace tracefin {

void TypeGroups::sort(std::span<const Event> events)
{
    for (const TypeId type : m_types)
        m_groupOf[slot(type)] = 0;
    m_types.clear();
    m_events = events;
    const uint16_t* const groupOf = m_groupOf.data();
    Group* groups = m_groups.data();
    for (uint32_t position = 0; const Event& event : events) {
        Group* group = groups + groupOf[slot(event.type)];
        if (group->next == group->end) [[unlikely]] {
            group = &withRoom(event.type);
            groups = m_groups.data();
        }
        group->smallestSize = std::min<uint32_t>(group->smallestSize, event.size);
        *group->next++ = position++;
    }
}

TypeGroups::Group& TypeGroups::withRoom(TypeId type)
{
    uint16_t& index = m_groupOf[slot(type)];
    const bool isNew = index == 0;
    if (isNew) {
        m_types.push_back(type);
        index = static_cast<uint16_t>(m_types.size());
        m_groups.resize(std::max<size_t>(m_groups.size(), index + 1));
        m_groups[index].smallestSize = UINT32_MAX;
    }
    Group& group = m_groups[index];
    const size_t used = isNew ? 0 : group.positions.size();
    group.positions.resize(std::max(group.positions.size(), 2 * used + 16));
    group.next = group.positions.data() + used;
    group.end = group.positions.data() + group.positions.size();
    return group;
}

} // namespace tracefin
