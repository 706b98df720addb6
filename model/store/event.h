#pragma once

// An event as the rest of Tracefin sees it, whatever the format of the file.
//
// An Event is a 32-byte header with a pointer to the payload, much as a record in the kernel's ring buffer is
// a common header and then the tracepoint's own fields. It owns nothing. Events are decoded a Chunk at a
// time, and are valid until that chunk is read into again.
//
// Lost events are never passed over in silence. A reader reports a loss where it meets one, the loader turns
// that into a Gap between two known times, and every analysis receives the gap among its events.

#include "model/base/ids.h"
#include "model/base/raw_vector.h"
#include "model/base/time.h"

#include <optional>
#include <vector>

namespace tracefin {

/// One record of a stream. Its payload belongs to the Chunk it came in; read that through a Field.
struct Event {
    enum Flag : uint8_t {
        IrqsOff = 0x01,
        LazyResched = 0x02,
        NeedResched = 0x04,
        HardIrq = 0x08,
        SoftIrq = 0x10,
        PreemptResched = 0x20,
        Nmi = 0x40,
        BottomHalvesOff = 0x80,
    };

    Timestamp time;
    const uint8_t* payload = nullptr;
    uint16_t size = 0;
    alignas(4) StreamId stream{};
    /// Orders events of equal time across streams, where the file does: text keeps its line order so.
    uint16_t tie = 0;
    // These lie as in the kernel's records, so that they are copied as one word.
    TypeId type{};
    uint8_t flags = 0;
    uint8_t preemptCount = 0;
    Pid pid{};
};
static_assert(sizeof(Event) == 32);

/// The kernel's flag columns: "dNh2.".
std::string flagLetters(const Event& event);

/// A stretch of one stream in which events are missing.
struct Gap {
    StreamId stream{};
    /// From the last event before to the first one after; kMinTime and kMaxTime where there is none.
    TimeRange range;
    std::optional<int64_t> lostEvents;
    /// Where it is met in reading: before this event of this chunk.
    size_t chunk = 0;
    size_t event = 0;
    /// The events are in the file, but only a part of that was loaded.
    bool isUnloaded = false;
};

/// Analyses receive each gap as an event of this type, at the time when it starts.
constexpr TypeId kGapType{0xffff};

inline const Gap& gapOf(const Event& event)
{
    return *reinterpret_cast<const Gap*>(event.payload);
}

/// The unit of reading: a run of one stream's events that decodes on its own.
struct Chunk {
    struct Loss {
        size_t beforeEvent = 0;
        std::optional<int64_t> count;
    };
    /// Fields are read 8 bytes at a time, so `bytes` must go on for this long after the last payload.
    static constexpr size_t kPadding = 8;

    /// Storage for the payloads. It keeps its size from use to use, which saves clearing it.
    std::vector<uint8_t> bytes;
    RawVector<Event> events;
    std::vector<Loss> losses;
    uint64_t damagedBytes = 0;

    /// Empties the chunk, and returns room for `size` bytes.
    uint8_t* reset(size_t size);
};

} // namespace tracefin
