#pragma once

// What rule files say of devices: the registers of a chip, and the names of GPIO lines.
// The plugin API has one list for these, of SpiProtocol. All but SPI's have their section before their glob.

#include "model/document/document.h"
#include "model/plugin/spi_protocol.h"

namespace tracefin::rules {

using DeviceMap = SpiProtocol;

constexpr std::string_view kSpiSection;
constexpr std::string_view kI2cSection = "i2c:";
constexpr std::string_view kRegmapSection = "regmap:";
/// Its "devices" are "names" and "interrupts", and their "registers" are lines.
constexpr std::string_view kGpioSection = "gpio:";

/// Those that describe a device, the one that counts first.
std::vector<DeviceMap> deviceMaps(const Document& document, std::string_view section,
                                  std::string_view device);

class Section;
/// Reads [[spi]], [[i2c]], [[regmap]] and [gpio].
SpiProtocols deviceMapsIn(Section& file);

} // namespace tracefin::rules
