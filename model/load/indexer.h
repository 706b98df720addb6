#pragma once

#include "model/load/chunk_selection.h"
#include "model/load/loader.h"

namespace tracefin {

/// Reads a recording once, or only a `part` that is not null: builds its index, and feeds the analyses
/// on the way.
std::shared_ptr<const Trace> buildTrace(std::shared_ptr<const Recording> recording,
                                        const ChunkSelection* part, std::span<Subscriber> subscribers,
                                        Progress& progress);

} // namespace tracefin
