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

void TypeGroups::sort(std::span<const Event> events)
{
    m_groups.clear();
    m_positions.resize(std::max(m_positions.size(), events.size()));
    m_ordinals.resize(m_positions.size());
    uint32_t* const tallies = m_tallies.data();
    uint32_t* const ordinals = m_ordinals.data();
    uint32_t* const positions = m_positions.data();
    loadThenStore(
        events.size(), [&](size_t index) -> uint32_t { return raw(events[index].type); },
        [&](size_t index, uint32_t type) {
            if ((ordinals[index] = tallies[type]++) == 0) [[unlikely]]
                m_groups.push_back({static_cast<TypeId>(type)});
        });
    uint32_t start = 0;
    for (Group& group : m_groups) {
        const uint32_t count = std::exchange(tallies[slot(group.type)], start);
        group.positions = {positions + start, count};
        start += count;
    }
    loadThenStore(
        events.size(), [&](size_t index) { return tallies[slot(events[index].type)] + ordinals[index]; },
        [&](size_t index, uint32_t place) { positions[place] = static_cast<uint32_t>(index); });
    for (const Group& group : m_groups)
        tallies[slot(group.type)] = 0;
}

} // namespace tracefin
