#pragma once

// Each writer's packets form a sequence, in which a packet leans on those before it. To read pieces of a file
// side by side, a survey first runs through all of it and notes how each sequence stands where a piece
// starts.

#include "model/formats/common/track_event.h"
#include "model/formats/perfetto/clocks.h"

#include <unordered_map>

namespace tracefin::perfetto {

struct Packet {
    explicit Packet(Text bytes);

    /// The number of the field that holds `data`; 0 if there is none.
    uint32_t kind = 0;
    Text data;
    Text interned;
    std::optional<Text> defaults;
    std::optional<uint64_t> ticks;
    std::optional<uint64_t> clock;
    uint32_t sequence = 0;
    uint64_t machine = 0;
    bool clearsState = false;
    bool needsState = false;
    bool followsLoss = false;
};

/// The strings that a sequence refers to by id. An id may be given a new meaning, so each is kept with the
/// number of the packet that gave it.
class InternedStrings {
public:
    void add(Text internedData, uint64_t packet);
    /// `kind` is an InternedField. Frames, stacks and mappings come as messages. Empty if the id is not
    /// known.
    Text find(uint32_t kind, uint64_t id, uint64_t packet) const;

private:
    std::unordered_map<uint64_t, std::vector<std::pair<uint64_t, std::string>>> m_meanings;
};

/// The part of a sequence's state that runs on from packet to packet.
class Sequence {
public:
    struct Time {
        Clock clock = Clock::Boot;
        uint64_t nanoseconds = 0;
    };

    /// Takes in the next packet, and returns its time.
    std::optional<Time> advance(const Packet& packet);
    /// Adds to an incremental counter, and returns its value.
    double accumulate(uint64_t track, double step) { return m_counters[track] += step; }

    /// False from a loss until the writer starts afresh.
    bool isIntact = true;
    /// The message that says what the sequence's stack samples count.
    std::string sampleDefaults;
    std::optional<uint64_t> defaultTrack;
    std::vector<uint64_t> defaultExtraTracks;
    std::vector<uint64_t> defaultExtraRealTracks;
    /// Writers from before there were tracks name their thread once, and count microseconds from then.
    std::optional<trackevent::Owner> thread;
    /// Later ones describe its track instead.
    std::optional<uint64_t> threadTrack;

private:
    void adoptDefaults(Text defaults);
    void adoptSnapshot(Text snapshot);
    std::optional<Time> timeWithin(Text event);

    uint64_t m_defaultClock = static_cast<uint64_t>(Clock::Boot);
    /// Those that are incremental, or do not count nanoseconds.
    std::vector<ClockReading> m_clocks;
    uint64_t m_microseconds = 0;
    std::map<uint64_t, double> m_counters;
};

} // namespace tracefin::perfetto
