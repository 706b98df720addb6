#pragma once

#include "model/store/event.h"

#include <span>

namespace tracefin {

/// The events of a chunk, by type.
class TypeGroups {
public:
    void sort(std::span<const Event> events);

    std::span<const Event> events() const { return m_events; }
    /// Those that occur. The rest is only for them.
    std::span<const TypeId> types() const { return m_types; }
    /// Where the type's events are, in their order.
    std::span<const uint32_t> positionsOf(TypeId type) const
    {
        const Group& group = m_groups[m_groupOf[slot(type)]];
        return {group.positions.data(), group.next};
    }
    uint32_t smallestSizeOf(TypeId type) const { return m_groups[m_groupOf[slot(type)]].smallestSize; }

private:
    struct alignas(64) Group {
        uint32_t* next = nullptr;
        uint32_t* end = nullptr;
        uint32_t smallestSize = 0;
        RawVector<uint32_t> positions;
    };

    Group& withRoom(TypeId type);

    std::span<const Event> m_events;
    std::vector<TypeId> m_types;
    /// The first is always full, and stands for every type that has not occurred.
    std::vector<Group> m_groups = std::vector<Group>(1);
    std::vector<uint16_t> m_groupOf = std::vector<uint16_t>(slot(kGapType));
};

} // namespace tracefin
