#pragma once

// What tells a CPU that was not run at all from one whose kernel kept interrupts off.

#include "plugins/latency/cause.h"

namespace tracefin::latency {

constexpr Duration kLeastStall = 1ms;
constexpr const char* kStallAdvice =
    "In a virtual machine, trace the host. On hardware, look for SMIs with the hwlat tracer.";

/// Those on which a timer was overdue at the end of a silence.
std::vector<Cpu> overdueCpusIn(const CauseInputs& inputs, TimeRange silence);
/// Whether the CPU's last event up to then left it idle, or in user code.
bool hasInterruptsOn(const CauseInputs& inputs, Cpu cpu, Timestamp time);

} // namespace tracefin::latency
