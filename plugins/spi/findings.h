#pragma once

#include "plugins/spi/reading.h"

namespace tracefin::spi {

/// For each device: its failed transfers, and its unusually long transfers, waits, flash operations and gaps.
std::vector<Finding> findDelays(const Reading& reading, const Scope& scope);

} // namespace tracefin::spi
