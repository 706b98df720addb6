#pragma once

#include "plugins/spi/reading.h"

namespace tracefin::spi {

/// For each device: its slowest unusual transfer, its longest unusual wait, and its first failure.
std::vector<Finding> findDelays(const Reading& reading, const Scope& scope);

} // namespace tracefin::spi
