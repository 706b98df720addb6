#pragma once

#include "model/store/event.h"

#include <span>

namespace tracefin {

/// The events of a chunk, sorted by type.
class TypeGroups {
public:
    struct Group {
        TypeId type{};
        /// Into the events, in their order.
        std::span<const uint32_t> positions;
    };

    void sort(std::span<const Event> events);

    std::span<const Group> groups() const { return m_groups; }

private:
    /// By type. All zero between two sorts.
    std::vector<uint32_t> m_tallies = std::vector<uint32_t>(slot(kGapType) + 1);
    /// By event: how many of its type come before it.
    std::vector<uint32_t> m_ordinals;
    std::vector<uint32_t> m_positions;
    std::vector<Group> m_groups;
};

} // namespace tracefin
