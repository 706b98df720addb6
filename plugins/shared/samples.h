#pragma once

// Who was running when a profiler took its samples. The index alone tells that.

#include "model/document/document.h"

namespace tracefin {

/// By TypeId: whether its events are samples of running code. Empty if the trace has none.
std::vector<bool> sampleTypesOf(const Trace& trace);

/// By ThreadId. Empty if the trace has no samples.
std::vector<int64_t> sampleCounts(const Document& document, const Scope& scope);

} // namespace tracefin
