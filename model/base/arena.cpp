#include "model/base/arena.h"

#include "model/base/file_backing.h"
#include "model/base/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <new>

namespace tracefin {
namespace {

constexpr size_t kFirstSlab = 256 << 10;
constexpr size_t kLargestSlab = 32 << 20;
constexpr size_t kSlack = 8;

size_t threadNumber()
{
    static std::atomic<size_t> count = 0;
    thread_local const size_t number = count++;
    return number;
}

void* mapSlab(size_t length)
{
    if (void* memory = FileBacking::map(length))
        return memory;
    claimMemory(length);
    void* memory = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        throw std::bad_alloc();
    madvise(memory, length, MADV_HUGEPAGE);
    return memory;
}

} // namespace

Arena::~Arena()
{
    for (const Shard& shard : m_shards) {
        for (const auto slab : shard.slabs)
            munmap(slab.data(), slab.size());
    }
}

uint8_t* Arena::allocate(size_t size)
{
    size = (size + 3) & ~size_t{3};
    auto& [mutex, slabs, free] = m_shards[threadNumber() % m_shards.size()];
    const std::scoped_lock lock(mutex);
    if (free.size() < size + kSlack) {
        const size_t usual = slabs.empty() ? kFirstSlab : std::min(4 * slabs.back().size(), kLargestSlab);
        const size_t length = std::max(usual, size + kSlack);
        free = slabs.emplace_back(static_cast<uint8_t*>(mapSlab(length)), length);
    }
    uint8_t* piece = free.data();
    free = free.subspan(size);
    return piece;
}

} // namespace tracefin
