#pragma once

#include "model/calls/call_tree.h"

namespace tracefin {

/// Of the calls that start within the scope, each in its whole length; by name, the largest total first.
std::vector<FunctionStats> functionStats(std::shared_ptr<const Calls> calls, const CallQuery& query,
                                         const Progress& progress);

/// Visits the complete calls behind one row, or behind all.
void forEachCall(const Calls& calls, const CallQuery& query, std::optional<FunctionId> function,
                 const TableSource::SampleSink& visit);

} // namespace tracefin
