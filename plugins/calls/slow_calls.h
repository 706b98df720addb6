#pragma once

#include "model/calls/function_stats.h"
#include "model/document/document.h"

namespace tracefin::calls {

/// The calls that took far longer than the others of their function.
std::vector<Finding> slowCalls(const Calls& calls, const std::vector<FunctionStats>& table,
                               const Document& document);

} // namespace tracefin::calls
