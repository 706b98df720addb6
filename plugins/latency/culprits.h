#pragma once

// Splits a stretch of time among the tasks and interrupts that used it, to the nanosecond.

#include "plugins/latency/critical_path.h"

namespace tracefin::latency {

/// Of the part of a path that lies in `range`. The largest come first.
std::vector<Culprit> culpritsOf(const CauseInputs& inputs, const CriticalPath& path, TimeRange range);
std::vector<Culprit> culpritsOf(const CauseInputs& inputs, const Measurement& measured, TimeRange range);
std::vector<Culprit> culpritsOn(const CauseInputs& inputs, Cpu cpu, TimeRange range);

} // namespace tracefin::latency
