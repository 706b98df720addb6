#pragma once

#include "model/results/finding.h"
#include "model/store/threads.h"
#include "plugins/locks/lock_history.h"

namespace tracefin::locks {

inline Place placeOf(const Wait& wait)
{
    return {wait.own->call, wait.own->thread->thread};
}

/// From the end of the longest holding to the end of the wait.
Link handoverOf(const Wait& wait);

/// One for each lock that kept a thread waiting for long, with its other long waits folded in.
std::vector<Finding> lockFindings(const LockHistory& history, const ThreadTable& threads, const Scope& scope);

} // namespace tracefin::locks
