#pragma once

#include "kernel/event_selection.h"
#include "kernel/trace_buffer.h"

namespace tracefin::record {

// How the error begins when a filter does not parse, which is a mistake on the command line.
constexpr std::string_view kFilterRefused = "the kernel refuses the filter";

// The steps that make a stopped buffer ready to record, in the order of their use.

Result<> checkTracer(const Tracefs& top, const std::string& tracer);
// Returns the size of each CPU's buffer in kilobytes.
Result<uint64_t> setBufferSize(TraceBuffer& buffer, uint64_t requestedKb);
Result<> setClock(TraceBuffer& buffer, const std::string& requested);
Result<> restrictToTasks(TraceBuffer& buffer, const std::vector<int>& pids, bool followChildren);
Result<> enableEvents(TraceBuffer& buffer, const EventSelection& events, Reporter& reporter);
void enableSleepStacks(TraceBuffer& buffer, Reporter& reporter);
Result<> enableTracer(TraceBuffer& buffer, const Options& options);
// Reading the buffer calls kernel functions, which would fill it again.
Result<> hideOwnThreadsFromTracer(TraceBuffer& buffer);

// Whether the tracer fills the ring buffer, rather than keeping one worst case as text.
bool isStreamingTracer(const std::string& tracer);

} // namespace tracefin::record
