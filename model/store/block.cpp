#include "model/store/block.h"

#include <array>

namespace tracefin {
namespace {

constexpr size_t kMostEvents = Block::kMostEvents;
constexpr size_t kPaletteSize = 256;

/// Numbers the distinct keys of a block in the order they appear.
template <typename Key>
class Palette {
public:
    uint8_t indexOf(Key key)
    {
        // Ids that occur together are mostly near each other, so their low bits are hash enough.
        for (size_t bucket = slot(key);; ++bucket) {
            Entry& entry = m_buckets[bucket % m_buckets.size()];
            if (!entry.used) [[unlikely]] {
                entry = {key, static_cast<uint8_t>(m_size), true};
                m_keys[m_size++] = key;
            }
            if (entry.key == key) [[likely]]
                return entry.index;
        }
    }
    std::span<const Key> keys() const { return {m_keys.data(), m_size}; }

private:
    struct Entry {
        Key key;
        uint8_t index;
        bool used;
    };
    std::array<Entry, 4 * kPaletteSize> m_buckets{};
    std::array<Key, kPaletteSize> m_keys;
    size_t m_size = 0;
};

template <typename Item>
void appendColumn(uint8_t*& to, const Item* items, size_t count)
{
    std::memcpy(to, items, count * sizeof(Item));
    to += count * sizeof(Item);
}

} // namespace

size_t Block::countBefore(Timestamp time) const
{
    if (time <= first)
        return 0;
    if (time > last)
        return m_size;
    const auto offset = static_cast<uint32_t>(nanos(time - first));
    return static_cast<size_t>(std::lower_bound(offsets(), offsets() + m_size, offset) - offsets());
}

BlockBuilder::BlockBuilder(const Schema& schema, Arena& arena)
    : m_arena(arena), m_namingFields(slot(kGapType) + 1)
{
    for (const EventType* type : schema.types()) {
        const std::string& name = type->name();
        if (name == "sched_switch")
            m_namingFields[slot(type->id())] = type->find("next_pid");
        else if (name == "sched_waking" || name == "sched_wakeup" || name == "sched_wakeup_new")
            m_namingFields[slot(type->id())] = type->find("pid");
    }
}

void BlockBuilder::build(std::span<const Event> events, ChunkIndex& into) const
{
    into.blocks.clear();
    into.typeCounts.clear();
    for (size_t done = 0; done < events.size(); done += into.blocks.back().size()) {
        into.blocks.push_back(
            buildOne(events.subspan(done, std::min(events.size() - done, kMostEvents)), into));
        into.blocks.back().indexInChunk = static_cast<uint32_t>(done);
    }
}

Block BlockBuilder::buildOne(std::span<const Event> events, ChunkIndex& into) const
{
    std::array<uint32_t, kMostEvents> offsets;
    std::array<uint16_t, kMostEvents> ties;
    std::array<uint8_t, kMostEvents> typeIndices;
    std::array<uint8_t, kMostEvents> pidIndices;
    std::array<uint8_t, kMostEvents> namedIndices;
    std::array<uint16_t, kPaletteSize> typeCounts{};
    Palette<TypeId> types;
    Palette<Pid> pids;

    // By type index: where the named pid is, if it can be read without a branch on the type.
    constexpr uint32_t kNamesNone = 0;
    constexpr uint32_t kNotPlain = 1 << 16;
    std::array<uint32_t, kPaletteSize> namedOffsets;
    size_t typesSeen = 0;

    const Timestamp first = events.front().time;
    unsigned anyTie = 0;
    size_t size = 0;
    for (const Event& event : events) {
        const int64_t offset = nanos(event.time - first);
        if (offset > UINT32_MAX || types.keys().size() == kPaletteSize ||
            pids.keys().size() + 2 > kPaletteSize)
            break;
        offsets[size] = static_cast<uint32_t>(offset);
        anyTie |= ties[size] = event.tie;
        const uint8_t type = types.indexOf(event.type);
        if (type == typesSeen) [[unlikely]] {
            const Field* naming = m_namingFields[slot(event.type)];
            const bool isPlain = naming && naming->kind == Field::Kind::Integer && naming->size == 4 &&
                                 !naming->bigEndian && naming->offset > 0;
            namedOffsets[typesSeen++] = !naming ? kNamesNone : isPlain ? naming->offset : kNotPlain;
        }
        const uint32_t namedOffset = namedOffsets[type];
        Pid named = event.pid;
        if (namedOffset + 4 <= event.size) [[likely]] {
            const int32_t mask = -static_cast<int32_t>(namedOffset != kNamesNone);
            named = Pid{(load<int32_t>(event.payload + namedOffset) & mask) | (raw(named) & ~mask)};
        } else if (namedOffset != kNamesNone) {
            named = static_cast<Pid>(m_namingFields[slot(event.type)]->integer(event, raw(named)));
        }
        ++typeCounts[typeIndices[size] = type];
        pidIndices[size] = pids.indexOf(event.pid);
        namedIndices[size] = pids.indexOf(named);
        ++size;
    }

    Block block;
    block.first = first;
    block.last = events[size - 1].time;
    block.m_size = static_cast<uint16_t>(size);
    block.m_typeCount = static_cast<uint16_t>(types.keys().size());
    block.m_pidCount = static_cast<uint16_t>(pids.keys().size());
    block.m_hasTies = anyTie != 0;
    const size_t pidIndexCount = block.m_pidCount == 1 ? 0 : size;
    uint8_t* to = m_arena.allocate(size * (anyTie ? 7 : 5) + 2 * pidIndexCount + pids.keys().size_bytes() +
                                   types.keys().size_bytes());
    block.m_columns = to;
    appendColumn(to, offsets.data(), size);
    appendColumn(to, pids.keys().data(), block.m_pidCount);
    appendColumn(to, types.keys().data(), block.m_typeCount);
    appendColumn(to, ties.data(), anyTie ? size : 0);
    appendColumn(to, typeIndices.data(), size);
    for (const auto* indices : {&pidIndices, &namedIndices})
        appendColumn(to, indices->data(), pidIndexCount);

    for (size_t index = 0; index < block.m_typeCount; ++index)
        into.typeCounts.emplace_back(types.keys()[index], typeCounts[index]);
    return block;
}

} // namespace tracefin
