#include "model/base/file_backing.h"

#include "model/base/file.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <filesystem>

namespace tracefin {
namespace {

std::atomic<int> backingCount;

/// Lies at the start of a mapping, right before what `allocate` returns.
struct alignas(64) MappingHead {
    size_t size;
    uintptr_t mark;
};

uintptr_t markOf(const MappingHead* head)
{
    return reinterpret_cast<uintptr_t>(head) ^ static_cast<uintptr_t>(0x9e3779b97f4a7c15);
}

} // namespace

FileBacking::FileBacking()
{
    ++backingCount;
}

FileBacking::~FileBacking()
{
    --backingCount;
}

uint64_t FileBacking::room()
{
    std::error_code error;
    const auto space = std::filesystem::space(temporaryFolder(), error);
    return error ? 0 : std::min<uint64_t>(space.available, freeAddresses());
}

void* FileBacking::map(size_t size) noexcept
{
    if (size < kSmallest || backingCount == 0 || isExemptFromClaims())
        return nullptr;
    try {
        const auto file = File::temporary();
        if (size > room() || posix_fallocate(file->descriptor(), 0, static_cast<off_t>(size)) != 0)
            return nullptr;
        void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor(), 0);
        if (memory == MAP_FAILED)
            return nullptr;
        madvise(memory, size, MADV_HUGEPAGE);
        return memory;
    } catch (const std::exception&) {
        return nullptr;
    }
}

void* FileBacking::allocate(size_t size) noexcept
{
    const size_t whole = sizeof(MappingHead) + size;
    auto* head = static_cast<MappingHead*>(map(whole));
    if (!head)
        return nullptr;
    *head = {whole, markOf(head)};
    return head + 1;
}

bool FileBacking::release(void* memory) noexcept
{
    // Where this holds, the head would be on the same page, and so can be read whoever gave the memory.
    constexpr uintptr_t kSmallestPage = 4096;
    if (reinterpret_cast<uintptr_t>(memory) % kSmallestPage != sizeof(MappingHead))
        return false;
    MappingHead* head = static_cast<MappingHead*>(memory) - 1;
    if (head->mark != markOf(head))
        return false;
    munmap(head, head->size);
    return true;
}

} // namespace tracefin
