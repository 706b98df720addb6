#pragma once

// What drivers have read from their chips and written to them through regmap.

#include "model/rules/devices.h"

namespace tracefin::regmap {

struct Access {
    /// `Bulk` is one register of several that were moved at once.
    enum class Path : uint8_t { Bus, Cache, Bulk };

    /// Of its event, which follows the transfer.
    Timestamp logged;
    /// When the transfer started, if the trace has that.
    std::optional<Timestamp> started;
    uint32_t address = 0;
    /// Unset for a bulk access whose registers cannot be told apart.
    std::optional<uint32_t> value;
    /// All that a bulk access has moved, on its first register.
    Bytes bytes;
    Pid pid{};
    std::optional<Cpu> cpu;
    bool isWrite = false;
    Path path = Path::Bus;

    Timestamp time() const { return logged; }
    TimeRange range() const { return {started.value_or(logged), logged}; }
};

struct Device {
    /// The kernel's: "1-002e", "spi0.1".
    std::string name;
    /// In time order.
    std::vector<Access> accesses;
    /// All that rules say of it.
    rules::DeviceMap map;

    std::string laneId() const { return "regmap/" + name; }
    /// "write DUTY = 0x10"
    std::string describe(const Access& access) const;
    Place placeOf(const Access& access, const ThreadTable& threads) const
    {
        return {access.range(), threads.find(access.pid, access.logged, access.cpu), access.cpu, laneId()};
    }
};

struct Registers {
    Arena arena;
    /// By name.
    std::vector<Device> devices;
};

std::vector<TableInfo> tableInfos();
Results present(const std::shared_ptr<const Registers>& registers, const ThreadTable& threads);

} // namespace tracefin::regmap
