#pragma once

#include "model/store/threads.h"
#include "plugins/locks/lock_history.h"

namespace tracefin::locks {

/// For each thread that has any: its waits, and those of its holds that made others wait.
std::map<ThreadId, Lane> lockLanes(const std::shared_ptr<const LockHistory>& history,
                                   const ThreadTable& threads);

} // namespace tracefin::locks
