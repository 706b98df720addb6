#pragma once

#include "model/calls/calls.h"
#include "model/symbols/lock_functions.h"

namespace tracefin {
class Document;
}

namespace tracefin::locks {

/// One call that asks for a lock.
struct Acquisition {
    const ThreadCalls* thread = nullptr;
    TimeRange call;
    /// From the call's end until the unlock. Empty if it did not get the lock.
    TimeRange hold;
    bool isShared = false;
    /// The unlock is in the recording, and nothing contradicts it.
    bool isReleased = false;
    LockFunction::Action action = LockFunction::Takes;

    /// A try does not, and the length of a wait for a condition says nothing about the lock.
    bool mayWait() const { return action <= LockFunction::TimesOut; }
};

/// A stretch of a wait in which another thread had the lock.
struct Holding {
    TimeRange range;
    const Acquisition* holder = nullptr;

    /// Whether the holder spent most of it in FunctionId::Sleep or FunctionId::Preemption.
    bool isMostly(FunctionId state) const
    {
        return holder->thread->timeIn(state, range) > range.length() / 2;
    }
};

/// An acquisition that found the lock taken.
struct Wait {
    const Acquisition* own = nullptr;
    /// In time order. Empty if the lock is not known.
    std::vector<Holding> holdings;

    Duration length() const { return own->call.length(); }
    /// By one thread, or by any.
    Duration held(const ThreadCalls* by = nullptr) const;
    /// Of the thread that held the lock longest in all.
    const Holding& longest() const;
};

struct Lock {
    /// The variable or the address. Empty for all those of a process whose arguments were not recorded.
    std::string name;
    Pid process{};
    /// Both by their starts.
    std::vector<Acquisition> acquisitions;
    std::vector<Wait> waits;
};

/// Who held which lock when, from the arguments of pthread_mutex_lock and its kin.
struct LockHistory {
    std::shared_ptr<const Calls> calls;
    std::vector<Lock> locks;

    LockHistory(std::shared_ptr<const Calls> recorded, const Document& document);
    /// Waits point into it.
    LockHistory(const LockHistory&) = delete;
    LockHistory& operator=(const LockHistory&) = delete;

    /// "asleep in saveBook (ingest.cpp:42)", or less if that is not known.
    std::string doing(const Holding& holding) const;
    /// The user's innermost function during that time; may be empty.
    std::string functionAt(const ThreadCalls& thread, TimeRange range) const;
};

} // namespace tracefin::locks
