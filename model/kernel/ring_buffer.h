#pragma once

#include "model/store/event.h"

#include <string_view>

namespace tracefin {

/// How the kernel that made a recording lays out its ring-buffer pages.
struct PageLayout {
    uint32_t pageSize = 4096;
    bool bigEndian = false;
    /// The kernel's long, which need not be the recording program's.
    uint32_t longSize = 8;
    uint32_t dataOffset = 16;

    /// Where the common fields are in every event.
    uint32_t typeOffset = 0;
    uint32_t flagsOffset = 2;
    uint32_t preemptCountOffset = 3;
    uint32_t pidOffset = 4;

    /// Takes what it can from the text of `header_page`, or of any event's `format`.
    void adopt(std::string_view description);
};

/// Appends the events and losses of the whole pages among the first `size` of `chunk.bytes`, with raw times.
/// `nextPageTime` is the stamp of the page that follows them, if that is known.
void walkPages(const PageLayout& layout, StreamId stream, size_t size, std::optional<uint64_t> nextPageTime,
               Chunk& chunk);

} // namespace tracefin
