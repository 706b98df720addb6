#pragma once

#include "model/base/time.h"
#include "model/formats/perfetto/wire.h"

#include <map>
#include <vector>

namespace tracefin::perfetto {

/// A clock's id, with the sequence in the upper half if only that sequence knows it.
enum class Clock : uint64_t { Realtime = 1, Boot = 6 };

inline bool isPrivateClock(uint64_t id)
{
    return id >= 64 && id < 128;
}

inline Clock clockOf(uint64_t id, uint32_t sequence)
{
    return static_cast<Clock>((id & UINT32_MAX) | (isPrivateClock(id) ? uint64_t{sequence} << 32 : 0));
}

/// Each machine has clocks of its own. They share only the time of day.
inline Clock onMachine(Clock clock, uint64_t machine)
{
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    return clock == Clock::Realtime
               ? clock
               : static_cast<Clock>(static_cast<uint64_t>(clock) ^ machine * kGoldenRatio);
}

/// For the kinds of clock that a bundle of ftrace events may name.
Clock ftraceClock(uint64_t kind);

/// One clock of a snapshot.
struct ClockReading {
    uint64_t id = 0;
    uint64_t ticks = 0;
    uint64_t nanosPerTick = 1;
    bool isIncremental = false;
};
std::vector<ClockReading> readingsOf(Text snapshot);

/// Converts times to the trace's primary clock, through the latest snapshot that is not after them.
class Clocks {
public:
    void addSnapshot(Text snapshot, uint32_t sequence, uint64_t machine);
    void addPair(Clock one, uint64_t oneTime, Clock other, uint64_t otherTime);
    /// Call it after the last snapshot, with the machine whose primary clock is the trace's.
    void link(uint64_t machine);

    /// Empty if no chain of snapshots leads from that clock.
    std::optional<Timestamp> convert(Clock clock, uint64_t nanoseconds) const
    {
        return clock == m_primary ? timestamp(static_cast<int64_t>(nanoseconds))
                                  : convertOther(clock, nanoseconds);
    }
    std::string primaryName() const;

private:
    using Snapshot = std::vector<std::pair<Clock, uint64_t>>;

    std::optional<Timestamp> convertOther(Clock clock, uint64_t nanoseconds) const;

    Clock m_primary = Clock::Boot;
    uint64_t m_machine = 0;
    std::map<uint64_t, Clock> m_primaryOfMachine;
    std::vector<Snapshot> m_snapshots;
    /// From each time of a clock on, what to add to it.
    std::map<Clock, std::map<uint64_t, uint64_t>> m_offsets;
};

} // namespace tracefin::perfetto
