// The commands of SPI NOR flash.
// Many other devices use 0x02, 0x03 and 0x05 too, so a device counts as a flash only if nearly all its frames
// have the right shape, and at least one is something that a sensor or a CAN controller would not do.

#include "model/base/text.h"
#include "plugins/spi/decoder.h"

#include <fmt/core.h>

namespace tracefin::spi {
namespace {

enum class Data : uint8_t { None, In, Out, RegisterIn, RegisterOut, Id };
/// In bytes. `Modal` is 3, or 4 after the command that says so.
enum Address : uint8_t { NoAddress = 0, Modal = 1, Three = 3, Four = 4 };

struct Command {
    uint8_t opcode;
    const char* name;
    Address address = NoAddress;
    Data data = Data::None;
    uint8_t dummyBytes = 0;
    uint32_t erasedBytes = 0;
};

constexpr uint8_t kReadStatus = 0x05;
constexpr uint8_t kWriteEnable = 0x06;
constexpr uint8_t kEnterFourBytes = 0xb7;
constexpr uint8_t kExitFourBytes = 0xe9;
constexpr uint8_t kWordProgram = 0xad;
constexpr uint8_t kReadFlagStatus = 0x70;

constexpr Command kCommands[] = {
    {kReadStatus, "read status", NoAddress, Data::RegisterIn},
    {kWriteEnable, "write enable"},
    {0x04, "write disable"},
    {0x03, "read", Modal, Data::In},
    {0x13, "read", Four, Data::In},
    {0x0b, "fast read", Modal, Data::In, 1},
    {0x0c, "fast read", Four, Data::In, 1},
    {0x3b, "dual read", Modal, Data::In, 1},
    {0x3c, "dual read", Four, Data::In, 1},
    {0xbb, "dual I/O read", Modal, Data::In, 1},
    {0xbc, "dual I/O read", Four, Data::In, 1},
    {0x6b, "quad read", Modal, Data::In, 1},
    {0x6c, "quad read", Four, Data::In, 1},
    {0xeb, "quad I/O read", Modal, Data::In, 3},
    {0xec, "quad I/O read", Four, Data::In, 3},
    {0x5a, "read SFDP", Three, Data::In, 1},
    {0x02, "page program", Modal, Data::Out},
    {0x12, "page program", Four, Data::Out},
    {0x32, "quad page program", Modal, Data::Out},
    {0x34, "quad page program", Four, Data::Out},
    {0x38, "quad I/O page program", Modal, Data::Out},
    {0x3e, "quad I/O page program", Four, Data::Out},
    {kWordProgram, "word program", Three, Data::Out},
    {0x20, "erase 4 KiB sector", Modal, Data::None, 0, 4 << 10},
    {0x21, "erase 4 KiB sector", Four, Data::None, 0, 4 << 10},
    {0x52, "erase 32 KiB block", Modal, Data::None, 0, 32 << 10},
    {0x5c, "erase 32 KiB block", Four, Data::None, 0, 32 << 10},
    {0xd8, "erase block", Modal, Data::None, 0, 64 << 10},
    {0xdc, "erase block", Four, Data::None, 0, 64 << 10},
    {0x60, "erase chip", NoAddress, Data::None, 0, UINT32_MAX},
    {0xc7, "erase chip", NoAddress, Data::None, 0, UINT32_MAX},
    {0x9f, "read JEDEC id", NoAddress, Data::Id},
    {0x35, "read status 2", NoAddress, Data::RegisterIn},
    {0x15, "read status 3", NoAddress, Data::RegisterIn},
    {kReadFlagStatus, "read flag status", NoAddress, Data::RegisterIn},
    {0x01, "write status", NoAddress, Data::RegisterOut},
    {0x31, "write status 2", NoAddress, Data::RegisterOut},
    {0x11, "write status 3", NoAddress, Data::RegisterOut},
    {0x50, "enable status write, or clear flags"},
    {0x98, "unlock all blocks"},
    {kEnterFourBytes, "enter 4-byte addressing"},
    {kExitFourBytes, "leave 4-byte addressing"},
    {0x66, "enable reset"},
    {0x99, "reset"},
    {0xb9, "power down"},
    {0xab, "wake up"},
};

/// A frame, taken apart.
struct Operation {
    const Command& command;
    size_t addressBytes = 0;
    std::optional<uint64_t> address;
    size_t dataStart = 0;
    size_t dataBytes = 0;

    bool isWellFormed() const
    {
        if (addressBytes > 0 && !address)
            return false;
        switch (command.data) {
        case Data::None:
            return dataBytes == 0;
        case Data::RegisterIn:
        case Data::RegisterOut:
            return dataBytes == 1 || dataBytes == 2;
        default:
            return dataBytes > 0;
        }
    }
};

std::string describeStatus(uint8_t status)
{
    std::string text = status & 1 ? "busy" : "ready";
    if (status & 2)
        text += ", write enabled";
    return status & 0x1c ? text + ", protected" : text;
}

class NorDecoder final : public Decoder {
public:
    explicit NorDecoder(std::span<const Transfer> transfers) : m_transfers(transfers)
    {
        forEachFrame([&](const Frame& frame) {
            const auto opcode = frame.length() == 1 ? frame.sent(0) : std::nullopt;
            if (opcode == kEnterFourBytes || opcode == kExitFourBytes)
                m_modes[frame.transfers.data()] = opcode == kEnterFourBytes ? Four : Three;
        });
    }

    std::string name() const override { return "NOR flash"; }

    bool continues(const Frame& frame, const Transfer& next) const override
    {
        const auto operation = parse(frame);
        if (!operation || operation->dataBytes > 0)
            return false;
        const Data data = operation->command.data;
        if (frame.length() < operation->dataStart || data == Data::Out || data == Data::RegisterOut)
            return !next.tx.empty();
        return data != Data::None && next.receives;
    }

    std::string decode(const Frame& frame) const override
    {
        const auto operation = parse(frame);
        if (!operation)
            return {};
        const Command& command = operation->command;
        std::string text = command.name;
        if (command.data == Data::In || command.data == Data::Out)
            text += " " + counted(static_cast<int64_t>(operation->dataBytes), "byte");
        if (operation->address)
            text += fmt::format(" at 0x{:0{}x}", *operation->address, 2 * operation->addressBytes);
        if (command.data < Data::RegisterIn)
            return text;
        const size_t size = std::min<size_t>(operation->dataBytes, command.data == Data::Id ? 3 : 2);
        const auto value =
            frame.number(command.data == Data::RegisterOut ? &Transfer::tx : &Transfer::rx, 1, size);
        if (value && size > 0)
            text += fmt::format(": {}{:0{}x}", command.data == Data::Id ? "" : "0x", *value, 2 * size);
        if (const auto status = frame.received(1); status && command.opcode == kReadStatus)
            text += " (" + describeStatus(*status) + ")";
        return text;
    }

    bool isFlash() const override { return true; }

    FlashCommand flashCommand(const Frame& frame) const override
    {
        using Role = FlashCommand::Role;
        const auto operation = parse(frame);
        if (!operation)
            return {};
        const Command& command = operation->command;
        const bool movesData = command.data == Data::In || command.data == Data::Out;
        const bool changes =
            command.data == Data::Out || command.data == Data::RegisterOut || command.erasedBytes > 0;
        const bool polls = command.opcode == kReadStatus || command.opcode == kReadFlagStatus;
        FlashCommand result{polls                            ? Role::Poll
                            : changes                        ? Role::Change
                            : movesData                      ? Role::Read
                            : command.opcode == kWriteEnable ? Role::WriteEnable
                                                             : Role::Other,
                            command.opcode,
                            command.name,
                            operation->address,
                            static_cast<uint32_t>(movesData ? operation->dataBytes : 0),
                            command.erasedBytes};
        if (const auto status = polls ? frame.received(1) : std::nullopt)
            result.isBusy = command.opcode == kReadStatus ? (*status & 1) != 0 : (*status & 0x80) == 0;
        return result;
    }

    bool fitsTraffic() const
    {
        size_t fitting = 0;
        size_t all = 0;
        bool isTelling = false;
        bool writeEnabled = false;
        forEachFrame([&](const Frame& frame) {
            // A trace may start in the middle of a command.
            if (frame.length() == 0 || (frame.transfers.data() == m_transfers.data() && !parse(frame)))
                return;
            ++all;
            if (const auto operation = parse(frame); operation && operation->isWellFormed()) {
                ++fitting;
                isTelling = isTelling || tellsOfFlash(frame, *operation, writeEnabled);
                writeEnabled = writeEnabled || operation->command.opcode == kWriteEnable;
            }
        });
        return isTelling && 5 * fitting >= 4 * all;
    }

private:
    void forEachFrame(const std::function<void(const Frame&)>& visit) const
    {
        const auto starts = findFrames(m_transfers, this);
        for (size_t index = 0; index + 1 < starts.size(); ++index)
            visit({m_transfers.first(starts[index + 1]).subspan(starts[index])});
    }

    static bool tellsOfFlash(const Frame& frame, const Operation& operation, bool writeEnabled)
    {
        constexpr size_t kLongRead = 16;
        if (operation.command.data == Data::Id) {
            const auto id = frame.number(&Transfer::rx, 1, 3);
            return id && *id >> 16 != 0 && *id >> 16 != 0xff;
        }
        if (operation.command.data != Data::In)
            return operation.address && writeEnabled;
        const bool isHalfDuplex = !frame.sent(operation.dataStart);
        return operation.dataBytes >= kLongRead || isHalfDuplex;
    }

    size_t addressBytesOf(const Command& command, const Frame& frame) const
    {
        // Of a run of word programs, only the first has an address.
        if (command.opcode == kWordProgram && (frame.length() == 3 || frame.length() == 1))
            return 0;
        if (command.address != Modal)
            return command.address;
        // The kernel sends the address as a transfer of its own, which also tells a mode set before the
        // trace.
        const auto& parts = frame.transfers;
        if (parts.size() > 1 && parts[0].length == 1 && (parts[1].length == Three || parts[1].length == Four))
            return parts[1].length;
        const auto next = m_modes.upper_bound(parts.data());
        return next == m_modes.begin() ? Three : std::prev(next)->second;
    }

    std::optional<Operation> parse(const Frame& frame) const
    {
        const auto opcode = frame.sent(0);
        const Command* command = std::ranges::find(kCommands, opcode, &Command::opcode);
        if (command == std::end(kCommands))
            return std::nullopt;
        Operation operation{*command, addressBytesOf(*command, frame)};
        if (operation.addressBytes > 0)
            operation.address = frame.number(&Transfer::tx, 1, operation.addressBytes);
        operation.dataStart = 1 + operation.addressBytes + command->dummyBytes;
        // The number of dummy bytes is configurable, but shows where only the data is received.
        if (const Transfer& last = frame.transfers.back();
            command->dummyBytes > 0 && frame.transfers.size() <= 4 && last.receives && last.tx.empty())
            operation.dataStart = frame.length() - last.length;
        operation.dataBytes = std::max(frame.length(), operation.dataStart) - operation.dataStart;
        return operation;
    }

    std::span<const Transfer> m_transfers;
    /// From each of these transfers on.
    std::map<const Transfer*, Address> m_modes;
};

} // namespace

std::unique_ptr<Decoder> norDecoder(std::span<const Transfer> transfers, bool isCertain)
{
    auto decoder = std::make_unique<NorDecoder>(transfers);
    return isCertain || decoder->fitsTraffic() ? std::move(decoder) : nullptr;
}

} // namespace tracefin::spi
