#pragma once

#include "model/load/portion.h"
#include "model/load/pump.h"

namespace tracefin {

/// Reads a recording once, or only a `portion` that is not null: builds its index, and feeds the analyses on
/// the way.
std::shared_ptr<const Trace> buildTrace(std::shared_ptr<const Recording> recording, const Portion* portion,
                                        std::span<Feeder> feeders, Progress& progress);

} // namespace tracefin
