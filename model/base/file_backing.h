#pragma once

// Lets a trace that is larger than memory be worked on as if it fitted.
//
// Without swap, the kernel can take back only pages that a file stands behind. So while such a trace is open,
// each large allocation is a shared mapping of a temporary file. Arenas and the program's operator new both
// ask here, so no container has to know. A file's blocks are reserved before it is mapped, since a write to a
// page that the disk has no room for would end the program.

#include <cstddef>
#include <cstdint>

namespace tracefin {

/// How many more bytes `ulimit -v` lets this process map, be it memory or files.
uint64_t freeAddresses();

/// Whether exemptThreadFromClaims was called on this thread.
bool isExemptFromClaims();

/// Files stand behind large allocations for as long as one of these exists anywhere in the process.
class FileBacking {
public:
    static constexpr size_t kSmallest = 1 << 20;

    FileBacking();
    FileBacking(const FileBacking&) = delete;
    FileBacking& operator=(const FileBacking&) = delete;
    ~FileBacking();

    /// How many more bytes files could stand behind.
    static uint64_t room();

    /// Null if the size is small, no FileBacking exists, or the disk is full; and on the window's thread,
    /// which must not wait for a disk. Free it with munmap.
    static void* map(size_t size) noexcept;
    /// The same for operator new, which is not told the size again.
    static void* allocate(size_t size) noexcept;
    /// Returns false, and does nothing, unless `allocate` gave the memory.
    static bool release(void* memory) noexcept;
};

} // namespace tracefin
