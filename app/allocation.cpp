// Makes running out of memory an exception, and so a message, before the kernel makes it a kill.

#include "model/base/memory.h"

#include <cstdlib>
#include <new>

// The library's other forms of these call them.
void* operator new(size_t size)
{
    tracefin::claimMemory(size);
    if (void* memory = std::malloc(size > 0 ? size : 1))
        return memory;
    throw std::bad_alloc();
}

void operator delete(void* memory) noexcept
{
    std::free(memory);
}

void operator delete(void* memory, size_t /*size*/) noexcept
{
    std::free(memory);
}
