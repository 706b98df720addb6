#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

namespace tracefin {

/// Memory that is handed out in pieces and freed as a whole. Thread-safe.
/// It grows by slabs, on huge pages once they are large: first touches of small pages would cost more than
/// the work that fills them.
class Arena {
public:
    Arena() = default;
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena();

    /// Aligned to 4 bytes. The 8 bytes after the piece may be read.
    uint8_t* allocate(size_t size);

private:
    /// Threads that filled the same slab would take turns at its lock, and both clear each new huge page.
    struct alignas(64) Shard {
        std::mutex mutex;
        std::vector<std::span<uint8_t>> slabs;
        std::span<uint8_t> free;
    };

    std::array<Shard, 8> m_shards;
};

} // namespace tracefin
