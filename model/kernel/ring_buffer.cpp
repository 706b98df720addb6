// A page is a 64-bit time, a word with the length and loss flags, then entries. Each entry starts with 32
// bits of kind and time delta. Every page decodes on its own, so damage never spreads past one.

#include "model/kernel/ring_buffer.h"

#include "model/base/bytes.h"
#include "model/base/text.h"

namespace tracefin {
namespace {

enum EntryKind : uint32_t {
    LongEvent = 0,
    LastShortEvent = 28,
    Padding = 29,
    TimeExtend = 30,
    AbsoluteTime = 31
};

constexpr unsigned kDeltaBits = 27;
constexpr uint32_t kLengthMask = (1U << 27) - 1;
constexpr uint32_t kLostEvents = 1U << 31;
constexpr uint32_t kLostCountStored = 1U << 30;
constexpr uint64_t kBitsKeptByAbsoluteTime = uint64_t{0x1f} << 59;
constexpr uint32_t kMostPayload = 0xffff;
/// A page that is further ahead of its successor than this has a damaged stamp.
constexpr uint64_t kPlausibleStepBack = 1'000'000'000;

/// The places of the common fields, which are these in nearly every kernel. As constants they cost less.
struct UsualHead {
    static constexpr uint32_t typeOffset = 0;
    static constexpr uint32_t flagsOffset = 2;
    static constexpr uint32_t preemptCountOffset = 3;
    static constexpr uint32_t pidOffset = 4;

    static bool describes(const PageLayout& layout)
    {
        return layout.typeOffset == typeOffset && layout.flagsOffset == flagsOffset &&
               layout.preemptCountOffset == preemptCountOffset && layout.pidOffset == pidOffset;
    }
};

/// Writes the events from `next` on, and advances that. Returns how many bytes at the end made no sense.
template <bool bigEndian, typename Head>
[[gnu::noinline]] size_t walkEntries(const Head layout, StreamId stream, uint64_t time, Bytes data,
                                     Event*& next)
{
    const uint32_t smallest = std::max(
        {layout.typeOffset + 2, layout.flagsOffset + 1, layout.preemptCountOffset + 1, layout.pidOffset + 4});
    const uint32_t smallestKind = (smallest + 3) / 4;
    const uint8_t* at = data.data();
    const uint8_t* const end = at + data.size();
    Event* event = next;
    uint64_t latest = time;
    const auto add = [&](const uint8_t* payload, uint16_t size) {
        const auto type = load<uint16_t>(payload + layout.typeOffset, bigEndian);
        const uint8_t flags = payload[layout.flagsOffset];
        const uint8_t preemptCount = payload[layout.preemptCountOffset];
        const auto pid = load<int32_t>(payload + layout.pidOffset, bigEndian);
        event->time = timestamp(static_cast<int64_t>(time));
        event->payload = payload;
        event->size = size;
        event->stream = stream;
        event->tie = 0;
        event->type = TypeId{type};
        event->flags = flags;
        event->preemptCount = preemptCount;
        event->pid = Pid{pid};
        ++event;
    };
    const auto leave = [&](bool isDamaged) {
        constexpr auto kLatest = static_cast<uint64_t>(nanos(kMaxTime) - 2);
        for (; std::max(latest, time) > kLatest && next < event; ++next)
            next->time =
                timestamp(static_cast<int64_t>(std::min(static_cast<uint64_t>(nanos(next->time)), kLatest)));
        next = event;
        return isDamaged ? static_cast<size_t>(end - at) : 0;
    };
    // The page is followed by padding, so a header may be read before it is known to be there.
    for (;;) {
        const auto header = load<uint32_t>(at, bigEndian);
        const uint32_t kind = bigEndian ? header >> kDeltaBits : header & 31;
        const uint64_t delta = bigEndian ? header & kLengthMask : header >> 5;
        const size_t shortSize = size_t{4} * kind;
        const auto left = static_cast<size_t>(end - at);
        if (kind >= smallestKind && kind <= LastShortEvent && shortSize + 4 <= left &&
            load<TypeId>(at + 4 + layout.typeOffset) != kGapType) [[likely]] {
            time += delta;
            add(at + 4, static_cast<uint16_t>(shortSize));
            at += 4 + shortSize;
            continue;
        }

        if (end - at < 4 || (kind == Padding && delta == 0))
            return leave(false);
        const uint8_t* payload = at + 4;
        uint64_t size = shortSize;
        if (kind == LongEvent || kind > LastShortEvent) {
            const uint64_t word = load<uint32_t>(at + 4, bigEndian);
            const uint64_t entrySize = kind >= TimeExtend ? 8 : 4 + word;
            if (entrySize < 8 || entrySize > left)
                return leave(kind != Padding);
            if (kind != LongEvent) {
                const uint64_t amount = (kind == Padding ? 0 : word << kDeltaBits) + delta;
                const uint64_t moved =
                    kind == AbsoluteTime ? (time & kBitsKeptByAbsoluteTime) | amount : time + amount;
                latest = std::max({latest, time, moved});
                time = moved;
                at += entrySize;
                continue;
            }
            payload = at + 8;
            size = word - 4;
        }
        if (size < smallest || size > static_cast<uint64_t>(end - payload))
            return leave(true);
        time += delta;
        add(payload, static_cast<uint16_t>(std::min<uint64_t>(size, kMostPayload)));
        // The gap's id is ours; no kernel uses it.
        event[-1].type = std::min(event[-1].type, TypeId{raw(kGapType) - 1});
        at = std::min(payload + ((size + 3) & ~uint64_t{3}), end);
    }
}

/// Returns how many of the page's bytes are damaged.
size_t walkPage(const PageLayout& layout, StreamId stream, const uint8_t* page, Chunk& chunk)
{
    const auto commit = static_cast<uint32_t>(loadSized(page + 8, layout.longSize, false, layout.bigEndian));
    const uint32_t length = commit & kLengthMask;
    const uint32_t room = layout.pageSize - layout.dataOffset;
    if (length > room)
        return layout.pageSize;

    const Bytes data(page + layout.dataOffset, length);
    if (commit & kLostEvents) {
        Chunk::Loss& loss = chunk.losses.emplace_back(Chunk::Loss{chunk.events.size()});
        if (commit & kLostCountStored && length + layout.longSize <= room) {
            constexpr int64_t kMostLost = int64_t{1} << 40;
            if (const int64_t count =
                    loadSized(data.data() + length, layout.longSize, false, layout.bigEndian);
                count > 0 && count < kMostLost)
                loss.count = count;
        }
    }
    const auto time = load<uint64_t>(page, layout.bigEndian);
    // An entry takes at least 8 bytes.
    const size_t earlier = chunk.events.size();
    chunk.events.resize(earlier + length / 8 + 1);
    Event* next = &chunk.events[earlier];
    const size_t damaged = layout.bigEndian ? walkEntries<true>(layout, stream, time, data, next)
                           : UsualHead::describes(layout)
                               ? walkEntries<false>(UsualHead(), stream, time, data, next)
                               : walkEntries<false>(layout, stream, time, data, next);
    chunk.events.resize(static_cast<size_t>(next - chunk.events.data()));
    return damaged;
}

} // namespace

void PageLayout::adopt(std::string_view description)
{
    const auto take = [&](std::string_view field, std::string_view key, uint32_t& into) {
        constexpr int64_t kFarthest = 64;
        if (const auto number = leadingInteger(after(after(description, field), key));
            number && *number >= 0 && *number <= kFarthest)
            into = static_cast<uint32_t>(*number);
    };
    take(" commit;", "size:", longSize);
    take("char data;", "offset:", dataOffset);
    take(" common_type;", "offset:", typeOffset);
    take(" common_flags;", "offset:", flagsOffset);
    take(" common_preempt_count;", "offset:", preemptCountOffset);
    take(" common_pid;", "offset:", pidOffset);
    longSize = longSize == 4 ? 4 : 8;
    dataOffset = std::max(dataOffset, 8 + longSize);
}

void walkPages(const PageLayout& layout, StreamId stream, size_t size, std::optional<uint64_t> nextPageTime,
               Chunk& chunk)
{
    const size_t pages = size / layout.pageSize;
    const auto page = [&](size_t index) { return chunk.bytes.data() + index * layout.pageSize; };
    const auto stamp = [&](size_t index) {
        return index < pages ? load<uint64_t>(page(index), layout.bigEndian) : nextPageTime.value_or(0);
    };

    for (size_t index = 0; index < pages; ++index) {
        const uint64_t time = stamp(index);
        const uint64_t previous = index > 0 ? stamp(index - 1) : 0;
        const uint64_t next = stamp(index + 1);
        // One wild stamp would otherwise drag every later event of the CPU along with it.
        const bool neighboursAgree = next != 0 && previous <= next;
        const bool isWild =
            neighboursAgree && (time > next + kPlausibleStepBack || time + kPlausibleStepBack < previous);
        const bool isWiped = time == 0 && (previous != 0 || next != 0) &&
                             load<uint64_t>(page(index) + 8) == 0 && (next != 0 || index + 1 < pages);
        const size_t damaged =
            isWild || isWiped ? layout.pageSize : walkPage(layout, stream, page(index), chunk);
        if (damaged > 0) {
            chunk.damagedBytes += damaged;
            chunk.losses.push_back({chunk.events.size()});
        }
    }
}

} // namespace tracefin
