#pragma once

#include "plugins/latency/ledger.h"

namespace tracefin::latency {

/// Time in which a thread wanted to go on and could not, with the account of it.
struct Delay {
    enum class Kind : uint8_t { LateWakeup, Preemption, Inversion, LockWait, Uninterruptible };

    Kind kind;
    ThreadId victim;
    sched::Phase phase;
    Ledger ledger;
    /// No futex call shows that the wait was for a lock.
    bool isInferred = false;

    Place place() const { return {phase.range, victim, phase.cpu}; }
    /// Whom to blame: for a lock, whoever kept its holder from running, and otherwise the largest share.
    std::optional<Ledger::Entry> cause() const;
};

std::string_view nameOf(Delay::Kind kind);

/// Nothing, unless the phase is a delay: a wait for a CPU, an uninterruptible wait, or a wait for a lock
/// whose holder was kept from running. An ordinary sleep or a join is none.
std::optional<Delay> classifyDelay(const sched::TaskLabels& labels, ThreadId thread,
                                   const sched::Phase& phase);

/// The thread's sleeps that start within the scope, last at least `shortest`, and were ended by another task.
std::vector<TimeRange> possibleLockWaits(const sched::TaskLabels& labels, ThreadId thread, const Scope& scope,
                                         Duration shortest);

/// The kernel's per-CPU helpers, such as migration/1. Their priority is high, but nobody's deadline hangs on
/// them.
bool isHousekeeper(std::string_view name);

} // namespace tracefin::latency
