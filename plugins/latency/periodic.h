#pragma once

// The tables `periodic` and `task_cycles`. A cycle is an episode of a task that has a period, or, if the user
// has picked an event that marks the cycles, what the task does from one such event to the next.

#include "plugins/latency/why.h"

namespace tracefin::latency {

std::vector<TableInfo> periodicTableInfos();
std::map<std::string, TableSource> periodicTables(const std::shared_ptr<const Why>& why);

} // namespace tracefin::latency
