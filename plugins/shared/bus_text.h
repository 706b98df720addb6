#pragma once

// How the plugins for buses put bytes and registers into words.

#include "model/results/lane.h"
#include "model/rules/devices.h"

namespace tracefin::bus {

/// "9f0041", or "9f 00 41".
std::string hexOf(Bytes bytes, std::string_view separator = {});
/// "9f 00 …", if `length` is more than is shown.
std::string firstBytes(Bytes bytes, size_t length, size_t most);

/// Its name in the map, or "0x0f".
std::string registerName(const rules::DeviceMap& map, uint64_t address);
/// "read X = 0x12, Y = 0x34". `valueAt` gives nothing for a value that was not recorded.
std::string describeRegisters(const rules::DeviceMap& map, bool isRead, uint64_t address, size_t count,
                              const std::function<std::optional<uint64_t>(size_t index)>& valueAt);

/// What the last like transfer moved, and how long before.
struct EarlierBytes {
    Bytes bytes;
    Duration age{};
};
/// `length` is how many there were on the wire. Those that have changed are marked.
ByteDump dumpOf(std::string name, Bytes bytes, size_t length, std::optional<EarlierBytes> earlier);

inline void addIfAny(Details& details, std::string name, std::string value)
{
    if (!value.empty())
        details.facts.push_back({std::move(name), std::move(value)});
}

/// A copy that lives as long as the arena.
Bytes keep(Arena& arena, Bytes bytes);

} // namespace tracefin::bus
