#include "model/base/arena.h"

#include "model/base/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace tracefin {
namespace {

constexpr size_t kFirstSlab = 256 << 10;
constexpr size_t kLargestSlab = 32 << 20;
constexpr size_t kSlack = 8;

} // namespace

Arena::~Arena()
{
    for (const auto slab : m_slabs)
        munmap(slab.data(), slab.size());
}

uint8_t* Arena::allocate(size_t size)
{
    size = (size + 3) & ~size_t{3};
    const std::scoped_lock lock(m_mutex);
    if (m_free.size() < size + kSlack) {
        const size_t usual = m_slabs.empty() ? kFirstSlab : std::min(4 * m_slabs.back().size(), kLargestSlab);
        const size_t length = std::max(usual, size + kSlack);
        claimMemory(length);
        void* memory = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            throw std::bad_alloc();
        madvise(memory, length, MADV_HUGEPAGE);
        m_free = m_slabs.emplace_back(static_cast<uint8_t*>(memory), length);
    }
    uint8_t* piece = m_free.data();
    m_free = m_free.subspan(size);
    return piece;
}

} // namespace tracefin
