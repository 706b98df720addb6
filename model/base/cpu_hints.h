#pragma once

namespace tracefin {

/// Takes a cache line that is soon to be written from the core that had it last. The address need not exist.
inline void prefetchForWriting(const void* address)
{
#ifdef __x86_64__
    // The builtin only asks to read, unless the whole build assumes newer processors. Older ones ignore this.
    asm volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

} // namespace tracefin
