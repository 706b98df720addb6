#pragma once

// The interrupt handlers that ran on a segment's CPU.

#include "plugins/latency/cause.h"

namespace tracefin::latency {

/// A stretch in which one handler was the innermost.
struct HandlerRun {
    TimeRange range;
    /// An index into Interrupts::sources.
    size_t source = 0;
    /// Of the whole run of the handler, less what interrupted it.
    Duration self{};
};

/// In time order, and without overlaps.
std::vector<HandlerRun> handlersOn(const irq::Interrupts& interrupts, Cpu cpu, TimeRange range);
/// Those that kept the segment's thread from its work.
std::vector<HandlerRun> handlersIn(const CauseInputs& inputs, const Segment& segment);
/// The entry and the exit around a claim.
std::vector<Evidence> handlerEvents(const Case& the);

} // namespace tracefin::latency
