#pragma once

#include "model/calls/call_tree.h"

namespace tracefin {

class Trace;

/// Writes the timed calls of all threads in time order, as `uftrace replay` prints them, many lines at a
/// time.
void writeReplay(const Trace& trace, const Calls& calls, const CallQuery& query, bool withSourceLines,
                 const std::function<void(std::string_view)>& write);

} // namespace tracefin
