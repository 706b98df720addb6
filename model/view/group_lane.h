#pragma once

#include "model/query/thread_groups.h"

namespace tracefin {

/// The runs of all the group's threads, packed into as many rows as ran at once. For threads whose runs are
/// not known, their outermost calls or slices stand in.
std::vector<SpanLayer> summaryLayers(const Document& document, const ThreadGroup& group,
                                     const Progress& progress);

} // namespace tracefin
