// Makes running out of memory an exception, and so a message, before the kernel makes it a kill. For a
// trace that is larger than memory, it puts large allocations in files.

#include "model/base/file_backing.h"
#include "model/base/memory.h"

#include <cstdlib>
#include <new>

// The library's other forms of these call them.
void* operator new(size_t size)
{
    if (size >= tracefin::FileBacking::kSmallest) {
        if (void* memory = tracefin::FileBacking::allocate(size))
            return memory;
    }
    tracefin::claimMemory(size);
    if (void* memory = std::malloc(size > 0 ? size : 1))
        return memory;
    throw std::bad_alloc();
}

void operator delete(void* memory) noexcept
{
    if (!tracefin::FileBacking::release(memory))
        std::free(memory);
}

void operator delete(void* memory, size_t /*size*/) noexcept
{
    operator delete(memory);
}
