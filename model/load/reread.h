#pragma once

#include "model/load/subscriber.h"

namespace tracefin {

/// Feeds analyses from a trace that is already loaded. It reads only the chunks that hold something for them.
void reread(const Trace& trace, std::span<Subscriber> subscribers, Progress& progress);

} // namespace tracefin
