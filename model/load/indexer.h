#pragma once

#include "model/load/pump.h"

namespace tracefin {

/// Reads a whole recording once: builds its index, and feeds the analyses on the way.
std::shared_ptr<const Trace> buildTrace(std::shared_ptr<const Recording> recording, std::span<Feeder> feeders,
                                        Progress& progress);

} // namespace tracefin
