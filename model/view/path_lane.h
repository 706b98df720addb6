#pragma once

#include "model/document/document.h"

namespace tracefin {

constexpr const char* kPathLaneId = "critical-path";

/// An explanation's critical path, with a span for each step.
Lane pathLane(const Explanation& explanation, std::shared_ptr<const Document> document);

} // namespace tracefin
