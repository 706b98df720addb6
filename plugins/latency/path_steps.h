#pragma once

#include "plugins/latency/critical_path.h"

namespace tracefin::latency {

/// The path as people see it. Like neighbours become one step. In a path of very many steps, so do runs of
/// short ones, under the cause that has the most of them.
std::vector<PathStep> stepsOf(const CauseInputs& inputs, const CriticalPath& path);

} // namespace tracefin::latency
