#pragma once

#include <cstdint>

namespace tracefin::sched {

/// Mutexes and rwlocks wait on a value that means "locked, with waiters"; conditions, semaphores and joins do
/// not.
constexpr bool isLockWait(int32_t operation, int32_t value)
{
    enum : int32_t { Wait = 0, LockPi = 6, WaitBitset = 9, LockPi2 = 13, CommandMask = 0x7f };
    const int32_t command = operation & CommandMask;
    const bool contended = value == 2 || value == 3 || value < 0;
    return command == LockPi || command == LockPi2 ||
           ((command == Wait || command == WaitBitset) && contended);
}

} // namespace tracefin::sched
