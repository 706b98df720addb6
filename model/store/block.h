#pragma once

// The index: what stays in memory of each event.
//
// A stream's index is a list of blocks in time order. A block covers consecutive events of one chunk, and
// has two allocations. One holds its palettes, each in the order of first occurrence:
//
//     Pid      pids[pidCount]       each pid that occurs, once
//     TypeId   types[typeCount]     each type that occurs, once
//
// The other holds its events, by column:
//
//     uint32_t offsets[size]        nanoseconds after `first`, never decreasing
//     uint16_t ties[size]           only if some event has one
//     uint8_t  typeIndices[size]    into `types`
//     uint8_t  pidIndices[size]     into `pids`: who emitted the event
//     uint8_t  namedIndices[size]   into `pids`: whom it switches to or wakes
//
// The last two columns are left out if there is only one pid. `pids` and `types` also summarise the block: a
// search for a task or an event skips each block that does not list it. They have an arena of their own, so
// that such a search reads a fiftieth of an index on disk. Only BlockBuilder writes a block.

#include "model/base/arena.h"
#include "model/store/schema.h"

#include <cassert>
#include <span>

namespace tracefin {

/// The index of up to one chunk of a stream: for each event its time, type and tasks in 7 bytes.
/// That answers drawing, seeking and most filters; payloads stay in the file.
/// A block ends early where a time offset would pass 32 bits, or a palette 256 entries.
class Block {
public:
    static constexpr size_t kMostEvents = 4096;

    Timestamp first;
    Timestamp last;
    /// Of the first event, in its stream.
    int64_t position = 0;
    uint32_t chunk = 0;
    /// Of the first event, in its chunk.
    uint32_t indexInChunk = 0;

    size_t size() const { return m_size; }
    Timestamp time(size_t index) const { return first + Duration(offsets()[checked(index)]); }
    TypeId type(size_t index) const { return types()[typeIndices()[checked(index)]]; }
    Pid pid(size_t index) const { return pids()[m_pidCount == 1 ? 0 : pidIndices()[checked(index)]]; }
    /// The task that a switch runs or a wake-up wakes; for other events, the same as `pid`.
    Pid namedPid(size_t index) const { return pids()[m_pidCount == 1 ? 0 : pidIndices()[m_size + index]]; }
    uint16_t tie(size_t index) const { return m_hasTies ? ties()[index] : 0; }

    /// Every type, and every emitting or named pid, that occurs in the block. The first event's come first.
    std::span<const TypeId> types() const
    {
        return {reinterpret_cast<const TypeId*>(pids().data() + m_pidCount), m_typeCount};
    }
    std::span<const Pid> pids() const { return {reinterpret_cast<const Pid*>(m_palettes), m_pidCount}; }

    /// How many events are earlier than `time`.
    size_t countBefore(Timestamp time) const;

private:
    friend class BlockBuilder;
    friend class Trace;

    size_t checked(size_t index) const
    {
        assert(index < m_size);
        return index;
    }
    const uint32_t* offsets() const { return reinterpret_cast<const uint32_t*>(m_columns); }
    const uint16_t* ties() const { return reinterpret_cast<const uint16_t*>(offsets() + m_size); }
    const uint8_t* typeIndices() const
    {
        return reinterpret_cast<const uint8_t*>(ties() + (m_hasTies ? m_size : 0));
    }
    const uint8_t* pidIndices() const { return typeIndices() + m_size; }

    // The widest columns come first, so that each is aligned.
    const uint8_t* m_columns = nullptr;
    const uint8_t* m_palettes = nullptr;
    uint16_t m_size = 0;
    uint16_t m_typeCount = 0;
    uint16_t m_pidCount = 0;
    bool m_hasTies = false;
};

} // namespace tracefin
