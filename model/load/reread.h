#pragma once

#include "model/load/subscriber.h"

namespace tracefin {

/// Feeds analyses from a trace that is already loaded. It reads only the chunks that hold something for them.
/// With `asInLoad`, one that asks for events gets the gaps even if the trace has none of those events.
void reread(const Trace& trace, std::span<Subscriber> subscribers, Progress& progress, bool asInLoad = false);

} // namespace tracefin
