#pragma once

#include "model/calls/calls.h"

namespace tracefin::sched {
struct Schedule;
}

namespace tracefin::calls {

/// Puts each span into the call in which it happened, and drops those that are in none. The spans must not
/// overlap. A thread runs on for a moment after its switch is logged, so a span is cut to fit between
/// callees.
void placeAnnotations(std::vector<Span> spans, ThreadCalls& thread);

/// When the thread was off the CPU within `range`.
std::vector<Span> offCpuSpans(const sched::Schedule& schedule, ThreadId thread, TimeRange range);

} // namespace tracefin::calls
