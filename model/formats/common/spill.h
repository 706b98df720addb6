#pragma once

#include "model/base/file.h"

#include <vector>

namespace tracefin::transcode {

/// Temporary storage that every core can add to at once. A file takes one writer at a time, so it has
/// several.
class Spill {
public:
    Spill();

    /// Thread-safe. Returns where the bytes are.
    uint64_t append(std::string_view bytes);
    /// Returns how many bytes there were.
    size_t read(uint64_t place, void* into, size_t size) const;
    /// The place that lies `bytes` after another.
    static uint64_t advanced(uint64_t place, uint64_t bytes);

private:
    struct Part {
        std::mutex writing;
        std::shared_ptr<File> file = File::temporary();
    };

    std::vector<Part> m_parts;
};

} // namespace tracefin::transcode
