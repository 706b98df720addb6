// Frames, and the decoder for devices with registers.

#include "plugins/spi/decoder.h"

#include "plugins/shared/bus_text.h"

namespace tracefin::spi {
namespace {

class RegisterDecoder final : public Decoder {
public:
    explicit RegisterDecoder(SpiProtocol protocol) : m_protocol(std::move(protocol)) {}

    std::string name() const override { return m_protocol.title; }

    bool continues(const Frame& frame, const Transfer& next) const override
    {
        const auto command = commandOf(frame);
        if (!command)
            return frame.sent(0) && frame.length() < m_protocol.commandBytes;
        return frame.length() <= firstValueOf(*command) &&
               (isRead(*command) ? next.receives : !next.tx.empty());
    }

    std::string decode(const Frame& frame) const override
    {
        const auto command = commandOf(frame);
        if (!command)
            return {};
        const size_t size = m_protocol.valueBytes;
        const size_t first = firstValueOf(*command);
        const size_t count = (std::max(frame.length(), first) - first) / size;
        const uint64_t address =
            *command >> m_protocol.addressShift & ((uint64_t{1} << m_protocol.addressBits) - 1);
        return bus::describeRegisters(m_protocol, isRead(*command), address, count, [&](size_t index) {
            return frame.number(isRead(*command) ? &Transfer::rx : &Transfer::tx, first + index * size, size,
                                m_protocol.littleEndian);
        });
    }

private:
    std::optional<uint64_t> commandOf(const Frame& frame) const
    {
        return frame.number(&Transfer::tx, 0, m_protocol.commandBytes);
    }
    bool isRead(uint64_t command) const
    {
        return (command >> m_protocol.directionBit & 1) == static_cast<uint64_t>(m_protocol.setMeansRead);
    }
    size_t firstValueOf(uint64_t command) const
    {
        return m_protocol.commandBytes + (isRead(command) ? m_protocol.dummyBytes : 0);
    }

    SpiProtocol m_protocol;
};

} // namespace

size_t Frame::length() const
{
    size_t total = 0;
    for (const Transfer& transfer : transfers)
        total += transfer.length;
    return total;
}

std::optional<uint8_t> Frame::byteAt(size_t position, Bytes Transfer::* direction) const
{
    for (const Transfer& transfer : transfers) {
        if (const Bytes bytes = transfer.*direction; position < transfer.length)
            return position < bytes.size() ? std::optional(bytes[position]) : std::nullopt;
        position -= transfer.length;
    }
    return std::nullopt;
}

std::optional<uint64_t> Frame::number(Bytes Transfer::* direction, size_t position, size_t size,
                                      bool littleEndian) const
{
    uint64_t result = 0;
    for (size_t index = 0; index < size; ++index) {
        const auto byte = byteAt(position + (littleEndian ? size - 1 - index : index), direction);
        if (!byte)
            return std::nullopt;
        result = result << 8 | *byte;
    }
    return result;
}

std::vector<uint32_t> findFrames(std::span<const Transfer> transfers, const Decoder* decoder)
{
    // Guesses are made of short frames only, which keeps a run of empty transfers from taking square time.
    constexpr size_t kLongestGuess = 8;
    std::vector<uint32_t> starts;
    for (uint32_t index = 0; index < transfers.size(); ++index) {
        const Transfer& next = transfers[index];
        const Frame frame{index == 0 ? transfers.first(0) : transfers.first(index).subspan(starts.back())};
        const bool continues = next.framing == Framing::Unknown
                                   ? decoder && frame.transfers.size() < kLongestGuess &&
                                         (next.length == 0 || decoder->continues(frame, next))
                                   : next.framing == Framing::Continues;
        if (index == 0 || !continues)
            starts.push_back(index);
    }
    starts.push_back(static_cast<uint32_t>(transfers.size()));
    return starts;
}

std::unique_ptr<Decoder> registerDecoder(SpiProtocol protocol)
{
    return std::make_unique<RegisterDecoder>(std::move(protocol));
}

} // namespace tracefin::spi
