#pragma once

#include "model/document/document.h"

namespace tracefin::latency {

std::vector<Finding> findSpikes(const Document& document, const Scope& scope);

/// How much a millisecond of this thread's delay matters, as Finding::importance counts.
double urgencyOf(const Document& document, ThreadId thread, int priority);

} // namespace tracefin::latency
