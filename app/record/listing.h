#pragma once

#include "kernel/tracefs.h"

namespace tracefin::record {

// What --list prints: the presets, tracers, clocks and events that this kernel offers.
Result<std::string> listOffers(const Tracefs& top, bool asJson);

} // namespace tracefin::record
