#pragma once

#include "plugins/spi/reading.h"

namespace tracefin::spi {

Details transferDetails(const DeviceReading& reading, size_t index);
Details messageDetails(const DeviceReading& reading, size_t index);

} // namespace tracefin::spi
