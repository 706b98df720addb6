#include "model/load/block_builder.h"

#include <algorithm>
#include <array>

namespace tracefin {
namespace {

constexpr size_t kMostEvents = Block::kMostEvents;
constexpr size_t kPaletteSize = 256;

/// Numbers the distinct keys of a block in the order they appear.
template <typename Key, typename Count = std::tuple<>>
class Palette {
public:
    struct alignas(8) Entry {
        Key key{};
        uint8_t index = 0;
        bool used = false;
        // The user's.
        uint16_t namedOffset = 0;
        [[no_unique_address]] Count count{};
    };

    /// An empty bucket holds a key that belongs elsewhere, so one comparison tells a hit.
    Palette() { m_buckets.front().key = Key{1}; }

    /// Ids that occur together are mostly near each other, so their low bits are hash enough.
    Entry& firstGuess(Key key) { return m_buckets[slot(key) % kBuckets]; }

    Entry& findOrAdd(Key key)
    {
        for (size_t bucket = slot(key);; ++bucket) {
            Entry& entry = m_buckets[bucket % kBuckets];
            if (!entry.used) {
                entry = {key, static_cast<uint8_t>(m_size), true};
                m_keys[m_size++] = key;
            }
            if (entry.key == key)
                return entry;
        }
    }
    std::span<const Key> keys() const { return {m_keys.data(), m_size}; }

private:
    static constexpr size_t kBuckets = 4 * kPaletteSize;

    std::array<Entry, kBuckets> m_buckets{};
    std::array<Key, kPaletteSize> m_keys;
    size_t m_size = 0;
};

/// Where a type has its named pid, if that can be read without a branch on the type.
constexpr uint16_t kNamesNone = 0;
constexpr uint16_t kNotPlain = UINT16_MAX;

uint16_t plainOffset(const Field* naming)
{
    if (!naming)
        return kNamesNone;
    const bool isPlain =
        naming->kind == Field::Kind::Integer && naming->size == 4 && !naming->bigEndian && naming->offset > 0;
    return isPlain ? static_cast<uint16_t>(std::min<uint32_t>(naming->offset, kNotPlain)) : kNotPlain;
}

template <typename Item>
void appendColumn(uint8_t*& to, const Item* items, size_t count)
{
    std::memcpy(to, items, count * sizeof(Item));
    to += count * sizeof(Item);
}

} // namespace

struct BlockBuilder::Columns {
    std::array<uint32_t, kMostEvents> offsets;
    bool hasTies = false;
    std::array<uint8_t, kMostEvents> typeIndices;
    std::array<uint8_t, kMostEvents> pidIndices;
    std::array<uint8_t, kMostEvents> namedIndices;
    Palette<TypeId, uint16_t> types;
    Palette<Pid> pids;
};

BlockBuilder::BlockBuilder(const Schema& schema, Arena& columns, Arena& palettes)
    : m_columns(columns), m_palettes(palettes), m_namingFields(slot(kGapType) + 1)
{
    for (const EventType* type : schema.types()) {
        const std::string& name = type->name();
        // The second is the wakeup tracer's own event.
        if (name == "sched_switch" || name == "wakeup")
            m_namingFields[slot(type->id())] = type->find("next_pid");
        else if (name == "sched_waking" || name == "sched_wakeup" || name == "sched_wakeup_new")
            m_namingFields[slot(type->id())] = type->find("pid");
        m_hasNamingTypes |= m_namingFields[slot(type->id())] != nullptr;
    }
}

void BlockBuilder::build(std::span<const Event> events, std::vector<Block>& into,
                         std::vector<uint16_t>& typeCounts) const
{
    into.clear();
    typeCounts.clear();
    for (size_t done = 0; done < events.size(); done += into.back().size()) {
        auto rest = events.subspan(done, std::min(events.size() - done, kMostEvents));
        if (const Timestamp latest = rest.front().time + Duration(UINT32_MAX); rest.back().time > latest)
            rest = {rest.begin(), std::ranges::upper_bound(rest, latest, {}, &Event::time)};
        into.push_back(buildOne(rest, typeCounts));
        into.back().indexInChunk = static_cast<uint32_t>(done);
    }
}

/// A short cut for one thread's entries and exits, which differ in the lowest bit of their type and no more.
bool BlockBuilder::fillWithCalls(Columns& columns, std::span<const Event> events)
{
    static_assert(offsetof(Event, pid) == offsetof(Event, type) + 4);
    const Event first = events.front();
    const auto firstHead = load<uint64_t>(&first.type);
    uint16_t ties = 0;
    size_t others = 0;
#pragma GCC unroll 4
    for (size_t index = 0; index < events.size(); ++index) {
        const uint64_t isOther = load<uint64_t>(&events[index].type) ^ firstHead;
        if (isOther > 1)
            return false;
        ties |= events[index].tie;
        others += isOther;
        columns.offsets[index] = static_cast<uint32_t>(nanos(events[index].time - first.time));
        columns.typeIndices[index] = static_cast<uint8_t>(isOther);
    }
    columns.hasTies = ties != 0;
    columns.pids.findOrAdd(first.pid);
    columns.types.findOrAdd(first.type).count = static_cast<uint16_t>(events.size() - others);
    if (others > 0)
        columns.types.findOrAdd(static_cast<TypeId>(raw(first.type) ^ 1)).count =
            static_cast<uint16_t>(others);
    return true;
}

/// Returns how many events there was room for in the palettes.
template <bool namesTasks>
size_t BlockBuilder::fill(Columns& columns, std::span<const Event> events) const
{
    const Timestamp first = events.front().time;
    size_t size = events.size();
    uint16_t ties = 0;
    const Pid firstPid = events.front().pid;
    columns.pids.findOrAdd(firstPid);
    if constexpr (!namesTasks)
        std::fill_n(columns.pidIndices.begin(), size, 0);
    const Event* event = events.data();
    for (size_t index = 0; index < size; ++index, ++event) {
        const auto pidIndexOf = [&](Pid pid) {
            const auto& guess = columns.pids.firstGuess(pid);
            if (guess.key == pid) [[likely]]
                return guess.index;
            const uint8_t found = columns.pids.findOrAdd(pid).index;
            size = columns.pids.keys().size() + 2 > kPaletteSize ? index + 1 : size;
            return found;
        };
        auto* type = &columns.types.firstGuess(event->type);
        if (type->key != event->type) [[unlikely]] {
            auto& added = columns.types.findOrAdd(event->type);
            added.namedOffset = plainOffset(m_namingFields[slot(event->type)]);
            size = columns.types.keys().size() == kPaletteSize ? index + 1 : size;
            type = &added;
        }
        const Pid pid = event->pid;
        Pid named = pid;
        if constexpr (namesTasks) {
            if (const size_t offset = type->namedOffset; offset + 4 <= event->size) [[likely]] {
                const int32_t mask = -static_cast<int32_t>(offset == kNamesNone);
                const auto found = load<int32_t>(event->payload + offset);
                named = Pid{((found ^ raw(pid)) & mask) ^ found};
            } else if (offset != kNamesNone) {
                named = static_cast<Pid>(m_namingFields[slot(event->type)]->integer(*event, raw(pid)));
            }
        }
        ties |= event->tie;
        ++type->count;
        columns.offsets[index] = static_cast<uint32_t>(nanos(event->time - first));
        columns.typeIndices[index] = type->index;
        // Where no type names a task, a stream is mostly one thread, whose index is there already.
        if (namesTasks || pid != firstPid)
            columns.pidIndices[index] = pidIndexOf(pid);
        if constexpr (namesTasks)
            columns.namedIndices[index] = pidIndexOf(named);
    }
    if constexpr (!namesTasks)
        std::copy_n(columns.pidIndices.begin(), size, columns.namedIndices.begin());
    columns.hasTies = ties != 0;
    return size;
}

Block BlockBuilder::buildOne(std::span<const Event> events, std::vector<uint16_t>& typeCounts) const
{
    Columns columns;
    const size_t size = m_hasNamingTypes                 ? fill<true>(columns, events)
                        : fillWithCalls(columns, events) ? events.size()
                                                         : fill<false>(columns, events);
    const auto types = columns.types.keys();
    const auto pids = columns.pids.keys();

    for (const TypeId type : types)
        typeCounts.push_back(columns.types.findOrAdd(type).count);

    Block block;
    block.first = events.front().time;
    block.last = events[size - 1].time;
    block.m_size = static_cast<uint16_t>(size);
    block.m_typeCount = static_cast<uint16_t>(types.size());
    block.m_pidCount = static_cast<uint16_t>(pids.size());
    block.m_hasTies = columns.hasTies;
    const size_t tieCount = block.m_hasTies ? size : 0;
    const size_t pidIndexCount = pids.size() == 1 ? 0 : size;
    uint8_t* to = m_palettes.allocate(pids.size_bytes() + types.size_bytes());
    block.m_palettes = to;
    appendColumn(to, pids.data(), pids.size());
    appendColumn(to, types.data(), types.size());
    to = m_columns.allocate(5 * size + 2 * tieCount + 2 * pidIndexCount);
    block.m_columns = to;
    appendColumn(to, columns.offsets.data(), size);
    for (const Event& event : events.first(tieCount))
        appendColumn(to, &event.tie, 1);
    appendColumn(to, columns.typeIndices.data(), size);
    appendColumn(to, columns.pidIndices.data(), pidIndexCount);
    appendColumn(to, columns.namedIndices.data(), pidIndexCount);
    return block;
}

} // namespace tracefin
