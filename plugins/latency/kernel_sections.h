#pragma once

// Stretches of kernel code that one event opens and another closes, such as a reclaim or interrupts being
// off.

#include "plugins/latency/cause.h"

namespace tracefin::latency {

constexpr Need kIrqsOffEvents{"irq_disable", "-e preemptirq:irq_disable -e preemptirq:irq_enable"};

/// The parts of a segment in which the last of its thread's `names` events was one that opens.
std::vector<TimeRange> sectionsOf(const CauseInputs& inputs, const Segment& segment, std::string_view names,
                                  const EventLog::Test& opens);

struct KernelSection {
    /// " in nor_write_block", " in ioctl()" or nothing.
    std::string where;
    std::vector<Evidence> evidence;
    std::vector<std::string> stack;
};

/// Where the blamed task was while it held the CPU, by a pair of preemptirq events or else by its system
/// call.
KernelSection kernelSectionOf(const Case& the, std::string_view opening, std::string_view closing);

/// For a section that a tracer measured. `what` was off in it.
CauseText describeMeasuredSection(const Case& the, std::string_view what, std::string_view opening,
                                  std::string_view closing);

} // namespace tracefin::latency
