#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace tracefin {

// These write and read the index on disk. They are no part of the plugin API.
class CacheWriter;
class CacheReader;

/// Memory that is handed out in pieces and freed as a whole. Thread-safe.
/// It grows by slabs, on huge pages once they are large: first touches of small pages would cost more than
/// the work that fills them. For a trace that is larger than memory, files stand behind the slabs.
class Arena {
public:
    Arena() = default;
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena();

    /// Aligned to 4 bytes. The 8 bytes after the piece may be read.
    uint8_t* allocate(size_t size);

private:
    friend class CacheWriter;
    friend class CacheReader;

    /// Threads that filled the same slab would take turns at its lock, and both clear each new huge page.
    struct alignas(64) Shard {
        std::mutex mutex;
        std::vector<std::span<uint8_t>> slabs;
        std::span<uint8_t> free;
    };

    std::array<Shard, 8> m_shards;
    /// Keeps the pieces mapped, if they came from an index on disk.
    std::shared_ptr<const void> m_stored;
};

} // namespace tracefin
