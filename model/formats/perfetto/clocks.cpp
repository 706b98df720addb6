#include "model/formats/perfetto/clocks.h"

#include <array>

namespace tracefin::perfetto {
namespace {

enum SnapshotField : uint32_t { Reading = 1, Primary = 2 };
enum ReadingField : uint32_t { Id = 1, Ticks = 2, IsIncremental = 3, Multiplier = 4 };

} // namespace

Clock ftraceClock(uint64_t kind)
{
    constexpr uint64_t kMonotonicRawKind = 4;
    constexpr Clock kMonotonicRaw{5};
    // The others have no id in snapshots; their bundles tie them to the boot clock.
    return kind == 0                   ? Clock::Boot
           : kind == kMonotonicRawKind ? kMonotonicRaw
                                       : static_cast<Clock>(kind << 32);
}

std::vector<ClockReading> readingsOf(Text snapshot)
{
    std::vector<ClockReading> readings;
    forEachMessage(snapshot, Reading, [&](Text clock) {
        readings.push_back({fieldOf(clock, Id).value, fieldOf(clock, Ticks).value,
                            std::max<uint64_t>(fieldOf(clock, Multiplier).value, 1),
                            fieldOf(clock, IsIncremental).value != 0});
    });
    return readings;
}

void Clocks::addSnapshot(Text snapshot, uint32_t sequence, uint64_t machine)
{
    Snapshot clocks;
    for (const ClockReading& reading : readingsOf(snapshot))
        clocks.emplace_back(onMachine(clockOf(reading.id, sequence), machine),
                            reading.ticks * reading.nanosPerTick);
    m_snapshots.push_back(std::move(clocks));
    if (const uint64_t primary = fieldOf(snapshot, Primary).value)
        m_primaryOfMachine[machine] = clockOf(primary, sequence);
}

void Clocks::addPair(Clock one, uint64_t oneTime, Clock other, uint64_t otherTime)
{
    m_snapshots.push_back({{one, oneTime}, {other, otherTime}});
}

/// Each round ties in the clocks that share a snapshot with one that was tied in before.
void Clocks::link(uint64_t machine)
{
    m_machine = machine;
    m_primary = onMachine(m_primaryOfMachine.try_emplace(machine, Clock::Boot).first->second, machine);
    constexpr int kMostHops = 8;
    for (int hop = 0; hop < kMostHops; ++hop) {
        decltype(m_offsets) found;
        for (const Snapshot& snapshot : m_snapshots) {
            std::optional<Timestamp> moment;
            for (const auto& [clock, time] : snapshot)
                moment = moment && clock != m_primary ? moment : convert(clock, time);
            for (const auto& [clock, time] : snapshot) {
                if (moment && !convert(clock, time))
                    found[clock][time] = static_cast<uint64_t>(nanos(*moment)) - time;
            }
        }
        m_offsets.merge(found);
    }
}

std::optional<Timestamp> Clocks::convertOther(Clock clock, uint64_t nanoseconds) const
{
    const auto offsets = m_offsets.find(clock);
    if (offsets == m_offsets.end())
        return std::nullopt;
    const auto next = offsets->second.upper_bound(nanoseconds);
    return timestamp(static_cast<int64_t>(
        nanoseconds + (next == offsets->second.begin() ? next : std::prev(next))->second));
}

std::string Clocks::primaryName() const
{
    constexpr std::array kNames{"", "realtime", "realtime_coarse", "mono", "mono_coarse", "mono_raw", "boot"};
    const auto id = static_cast<uint64_t>(m_primaryOfMachine.at(m_machine));
    return id < kNames.size() ? kNames[id] : "clock " + std::to_string(id & UINT32_MAX);
}

} // namespace tracefin::perfetto
