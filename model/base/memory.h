#pragma once

#include <cstddef>
#include <cstdint>

namespace tracefin {

/// How many more bytes this process can take before the system swaps or kills it. It heeds control groups
/// and `ulimit -v`. TRACEFIN_MEMORY, in megabytes, overrides it.
uint64_t freeMemory();

/// Linux grants memory that it does not have, and kills whoever uses it. So large allocations, and now and
/// then small ones, ask here first. Throws std::bad_alloc if memory and swap would run out.
void claimMemory(size_t size);
/// For the window's thread, where a failure would end the program. Background work fails long before it.
void exemptThreadFromClaims();

} // namespace tracefin
