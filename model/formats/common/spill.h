#pragma once

#include "model/base/file.h"

#include <vector>

namespace tracefin::transcode {

/// Temporary storage that every core can add to at once. A file takes one writer at a time, so it has
/// several.
class Spill {
public:
    Spill();
    /// For reading what lies in an index on disk. The place of an offset in it is `advanced(0, offset)`.
    explicit Spill(std::shared_ptr<File> file);

    /// Thread-safe. Returns where the bytes are.
    uint64_t append(std::string_view bytes);
    /// Returns how many bytes there were.
    size_t read(uint64_t place, void* into, size_t size) const;
    /// The place that lies `bytes` after another.
    static uint64_t advanced(uint64_t place, uint64_t bytes);

private:
    struct Part {
        std::mutex writing;
        std::shared_ptr<File> file;
    };

    std::vector<Part> m_parts;
};

} // namespace tracefin::transcode
