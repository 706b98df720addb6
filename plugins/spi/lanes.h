#pragma once

#include "plugins/spi/reading.h"

namespace tracefin::spi {

/// A lane for each controller, and under it one for each of its devices.
std::vector<Lane> lanesOf(const std::shared_ptr<const Reading>& reading);

} // namespace tracefin::spi
