#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tracefin {

/// What some SPI devices speak, as a rule file tells the spi plugin.
struct SpiProtocol {
    enum class Kind : uint8_t { Registers, Nor, None };

    /// A glob: "spi0.1".
    std::string device;
    /// The part's name, if the rule gives one.
    std::string title;
    Kind kind = Kind::Registers;

    /// A transaction starts with this many bytes, which are read as one big-endian number.
    unsigned commandBytes = 1;
    unsigned directionBit = 7;
    bool setMeansRead = true;
    unsigned addressBits = 7;
    unsigned addressShift = 0;
    /// Between the command and the values of a read.
    unsigned dummyBytes = 0;
    unsigned valueBytes = 1;
    bool littleEndian = false;
    /// What a burst adds to the address for each value.
    unsigned addressStep = 1;
    std::map<uint64_t, std::string> registers;
};

/// The plugin of this name shares them. Of those that match a device, the last counts.
constexpr const char* kSpiProtocolsPlugin = "spi_protocols";
using SpiProtocols = std::vector<SpiProtocol>;

} // namespace tracefin
