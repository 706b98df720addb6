#pragma once

// The tables with a row for each task or process: latency, tasks and processes.

#include "plugins/shared/task_labels.h"

namespace tracefin::latency {

std::vector<TableInfo> taskTableInfos();
std::map<std::string, TableSource> taskTables(const Document& document);

/// Delays that cross lost events, or the end of the trace, have no known length.
inline bool isMeasured(const sched::Phase& phase)
{
    return !phase.crossesLoss && !phase.isOpen;
}

/// The priority of its own with which the thread most often started to run within `range`.
int usualPriority(const sched::History& history, TimeRange range);
/// Within the scope.
Duration runningTime(const sched::History& history, const Scope& scope);

} // namespace tracefin::latency
