#pragma once

#include "model/calls/calls.h"
#include "model/plugin/document.h"

namespace tracefin::calls {

/// Under a thread's lane: its calls as the filter in force shows them, with its time off the CPU inside them.
std::vector<Lane> callLanes(const std::shared_ptr<const Calls>& calls, const Trace& trace, ThreadId thread);

} // namespace tracefin::calls
