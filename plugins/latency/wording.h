#pragma once

#include "plugins/latency/delay.h"

namespace tracefin::latency {

/// "cyclictest held up by hog"
std::string titleOf(const sched::TaskLabels& labels, const Delay& delay);
/// With one or two plain sentences for a bug report, and what to record if the trace cannot tell.
Explanation explanationOf(const sched::TaskLabels& labels, const Delay& delay);
/// For any other stretch of a thread's or a CPU's time.
Explanation explanationOf(const sched::TaskLabels& labels, const Place& place, const Ledger& ledger);

} // namespace tracefin::latency
