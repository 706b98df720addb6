#pragma once

#include <cstddef>
#include <functional>

namespace tracefin {

/// Calls `work(0)` to `work(count - 1)` on every core, lower indices first, and waits for all of them.
/// The caller works too, so calls may nest or come from several threads. The first exception is rethrown.
void parallelFor(size_t count, const std::function<void(size_t)>& work);

/// The cores this process may use, or TRACEFIN_THREADS.
size_t threadCount();
/// Not while a parallelFor runs.
void setThreadCount(size_t count);

} // namespace tracefin
