#pragma once

#include "plugins/calls/stack_pool.h"
#include "plugins/shared/schedule.h"

namespace tracefin::calls {

/// Whether the samples of this name are taken as a task leaves its CPU.
bool isTakenAtSwitches(std::string_view set);

/// For a profile with switch records: adds the sets "on-CPU", "off-CPU" and "wall-clock", which weigh time.
/// `taskAt` gives the stack that holds only the name of a thread.
void addWallClock(const sched::Schedule& schedule, const std::function<uint32_t(ThreadId, Timestamp)>& taskAt,
                  StackPool& pool, Calls& calls);

} // namespace tracefin::calls
