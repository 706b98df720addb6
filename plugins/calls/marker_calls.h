#pragma once

#include "model/calls/calls.h"
#include "model/store/threads.h"
#include "plugins/shared/marker_slices.h"

namespace tracefin::calls {

/// Adds each thread's slices as calls.
void addMarkerCalls(const MarkerSlices& slices, const ThreadTable& threads, Calls& calls);

} // namespace tracefin::calls
