#pragma once

#include "model/plugin/spi_protocol.h"
#include "plugins/spi/traffic.h"

namespace tracefin::spi {

/// The transfers under one chip select, as the device sees them: one run of bytes each way.
struct Frame {
    std::span<const Transfer> transfers;

    size_t length() const;
    /// Nothing for a byte that was not sent, or not recorded.
    std::optional<uint8_t> sent(size_t position) const { return byteAt(position, &Transfer::tx); }
    std::optional<uint8_t> received(size_t position) const { return byteAt(position, &Transfer::rx); }
    std::optional<uint64_t> number(Bytes Transfer::* direction, size_t position, size_t size,
                                   bool littleEndian = false) const;

private:
    std::optional<uint8_t> byteAt(size_t position, Bytes Transfer::* direction) const;
};

/// What a frame asks of a flash.
struct FlashCommand {
    /// A `Change` keeps the flash busy after its frame: a program, an erase, or a write of the status.
    enum class Role : uint8_t { Other, WriteEnable, Change, Read, Poll };

    Role role = Role::Other;
    uint8_t opcode = 0;
    const char* name = "";
    std::optional<uint64_t> address;
    uint32_t dataBytes = 0;
    uint32_t erasedBytes = 0;
    /// The answer to a poll, if the trace has it.
    std::optional<bool> isBusy;
};

/// Says what one device's frames mean. Called from any thread.
class Decoder {
public:
    virtual ~Decoder() = default;

    virtual std::string name() const = 0;
    /// Asked where neither messages nor chip selects were recorded.
    virtual bool continues(const Frame& frame, const Transfer& next) const = 0;
    /// Empty if the frame makes no sense.
    virtual std::string decode(const Frame& frame) const = 0;

    virtual bool isFlash() const { return false; }
    virtual FlashCommand flashCommand(const Frame& /*frame*/) const { return {}; }
};

/// The index of each frame's first transfer, then the number of transfers. `decoder` may be null.
std::vector<uint32_t> findFrames(std::span<const Transfer> transfers, const Decoder* decoder);

std::unique_ptr<Decoder> registerDecoder(SpiProtocol protocol);
/// Unless `isCertain`, null if the traffic does not look like that of a flash.
std::unique_ptr<Decoder> norDecoder(std::span<const Transfer> transfers, bool isCertain);

} // namespace tracefin::spi
