#pragma once

#include "model/store/event.h"

#include <span>

namespace tracefin {

/// The events of a chunk, by type.
class TypeGroups {
public:
    void count(std::span<const Event> events);

    std::span<const Event> events() const { return m_events; }
    std::span<const TypeId> types() const { return m_types; }
    /// By index into `types`.
    uint32_t sizeOf(size_t group) const { return m_starts[group + 1] - m_starts[group]; }
    /// Where the group's events are, in their order. The first call sorts them.
    std::span<const uint32_t> positionsOf(size_t group);

private:
    std::span<const Event> m_events;
    std::vector<TypeId> m_types;
    /// Of each group among the positions, and then their end.
    std::vector<uint32_t> m_starts;
    /// By type: first a count, then the group's start. Zero for the types that are not in the chunk.
    std::vector<uint32_t> m_tallies = std::vector<uint32_t>(slot(kGapType) + 1);
    /// By event: how many of its type come before it.
    std::vector<uint32_t> m_ordinals;
    std::vector<uint32_t> m_positions;
    bool m_isSorted = false;
};

} // namespace tracefin
