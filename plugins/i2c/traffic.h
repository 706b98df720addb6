#pragma once

// What went over the I²C buses, and what it means.

#include "model/rules/devices.h"
#include "plugins/shared/bus_statistics.h"

namespace tracefin::i2c {

/// What lies between a start, or a repeated start, and the next.
struct Message {
    /// As much as the trace has.
    Bytes bytes;
    uint16_t length = 0;
    uint16_t address = 0;
    /// Within its transfer.
    uint16_t number = 0;
    bool isRead = false;
};

/// In the order of the kernel's numbers, after None.
enum class Protocol : uint8_t {
    None,
    Quick,
    Byte,
    ByteData,
    WordData,
    ProcCall,
    BlockData,
    I2cBlockBroken,
    BlockProcCall,
    I2cBlockData
};
/// As the kernel prints them.
constexpr std::array<std::string_view, 10> kProtocolNames{"",
                                                          "QUICK",
                                                          "BYTE",
                                                          "BYTE_DATA",
                                                          "WORD_DATA",
                                                          "PROC_CALL",
                                                          "BLOCK_DATA",
                                                          "I2C_BLOCK_BROKEN",
                                                          "BLOCK_PROC_CALL",
                                                          "I2C_BLOCK_DATA"};

/// From a start to a stop. An SMBus call that the kernel makes out of I²C messages is one transfer.
struct Transfer {
    enum class Outcome : uint8_t { Whole, NoStart, NoResult, CrossesLoss };

    TimeRange range;
    /// Never empty.
    std::vector<Message> messages;
    /// Negative on error. Otherwise I²C counts the messages that it has moved, and SMBus gives 0.
    std::optional<int16_t> result;
    Pid pid{};
    std::optional<Cpu> cpu;
    Protocol protocol = Protocol::None;
    Outcome outcome = Outcome::NoResult;
    /// Fewer messages were moved than asked for, with no error.
    bool isShort = false;

    Timestamp time() const { return range.start; }
    /// After lost events, the result may be that of another transfer.
    bool hasFailed() const { return outcome != Outcome::CrossesLoss && (isShort || result.value_or(0) < 0); }
    bool isOk() const { return outcome == Outcome::Whole && !hasFailed(); }
    bool isNak() const;
    /// "ok", or what is wrong.
    std::string status() const;
    /// Of the messages of one direction.
    uint32_t length(bool isRead) const;
    std::vector<uint8_t> bytes(bool isRead) const;
    /// With the byte of each message that addresses the device.
    uint32_t wireLength() const
    {
        return length(false) + length(true) + static_cast<uint32_t>(messages.size());
    }
    /// Whether the trace lacks some of the bytes that were moved.
    bool isCut() const;
};

struct Device {
    int64_t bus = 0;
    int64_t address = 0;
    /// In time order.
    std::vector<Transfer> transfers;

    /// As in sysfs: "1-0048".
    std::string name;
    std::optional<rules::DeviceMap> map;
    /// The bytes that select a register; 0 if neither a rule nor the traffic tells.
    size_t addressBytes = 0;
    bus::UsualDurations usual;

    /// Fills in the members above from the transfers and the rules.
    void learn(const Document& document);
    std::string laneId() const { return "i2c/" + name; }
    /// Nothing ever answers at its address.
    bool isSilent() const { return std::ranges::all_of(transfers, &Transfer::isNak); }
    /// What a transfer does; and the same after what went wrong.
    std::string described(size_t index) const;
    std::string decoded(size_t index) const;
    Place placeOf(const Transfer& transfer, const ThreadTable& threads) const
    {
        return {transfer.range, threads.find(transfer.pid, transfer.time(), transfer.cpu), transfer.cpu,
                laneId()};
    }
};

struct Traffic {
    Arena arena;
    /// By bus and address.
    std::vector<Device> devices;
};

std::vector<Lane> lanesOf(const std::shared_ptr<const Traffic>& traffic, const ThreadTable& threads);
std::vector<TableInfo> tableInfos();
std::map<std::string, TableSource> tableSources(const std::shared_ptr<const Traffic>& traffic,
                                                const ThreadTable& threads);
std::vector<Finding> findingsOf(const Traffic& traffic, const Document& document, const Scope& scope);

} // namespace tracefin::i2c
