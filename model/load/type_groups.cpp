#include "model/load/type_groups.h"

#include <array>
#include <utility>

namespace tracefin {
namespace {

/// Calls `store(index, load(index))` for each index, several loads ahead of the stores. Where a hypervisor
/// has turned off store bypass, every load waits until the addresses of all earlier stores are known.
void loadThenStore(size_t count, const auto& load, const auto& store)
{
    constexpr size_t kAhead = 8;
    size_t first = 0;
    for (; first + kAhead <= count; first += kAhead) {
        std::array<uint32_t, kAhead> loaded;
#pragma GCC unroll 8
        for (size_t step = 0; step < kAhead; ++step)
            loaded[step] = load(first + step);
#pragma GCC unroll 8
        for (size_t step = 0; step < kAhead; ++step)
            store(first + step, loaded[step]);
    }
    for (; first < count; ++first)
        store(first, load(first));
}

} // namespace

void TypeGroups::count(std::span<const Event> events)
{
    for (const TypeId type : m_types)
        m_tallies[slot(type)] = 0;
    m_types.clear();
    m_events = events;
    m_isSorted = false;
    m_ordinals.resize(std::max(m_ordinals.size(), events.size()));
    uint32_t* const tallies = m_tallies.data();
    uint32_t* const ordinals = m_ordinals.data();
    loadThenStore(
        events.size(), [&](size_t index) -> uint32_t { return raw(events[index].type); },
        [&](size_t index, uint32_t type) {
            if ((ordinals[index] = tallies[type]++) == 0) [[unlikely]]
                m_types.push_back(static_cast<TypeId>(type));
        });
    m_starts.assign(1, 0);
    for (const TypeId type : m_types)
        m_starts.push_back(m_starts.back() + std::exchange(tallies[slot(type)], m_starts.back()));
}

std::span<const uint32_t> TypeGroups::positionsOf(size_t group)
{
    if (!std::exchange(m_isSorted, true)) {
        m_positions.resize(m_ordinals.size());
        loadThenStore(
            m_events.size(),
            [events = m_events.data(), starts = m_tallies.data(), ordinals = m_ordinals.data()](
                size_t index) { return starts[slot(events[index].type)] + ordinals[index]; },
            [positions = m_positions.data()](size_t index, uint32_t place) {
                positions[place] = static_cast<uint32_t>(index);
            });
    }
    return {m_positions.data() + m_starts[group], sizeOf(group)};
}

} // namespace tracefin
