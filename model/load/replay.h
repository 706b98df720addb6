#pragma once

#include "model/load/feeder.h"

namespace tracefin {

/// Feeds analyses from a trace that is already loaded. It reads only the chunks that hold something for them.
void replay(const Trace& trace, std::span<Feeder> feeders, Progress& progress);

} // namespace tracefin
