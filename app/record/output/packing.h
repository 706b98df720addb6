#pragma once

#include "base/result.h"
#include "output/page.h"

#include <memory>

struct ZSTD_CCtx_s;

namespace tracefin::record {

// Compressed bytes: whole pages of one CPU (a chunk), or a section of metadata.
struct Packed {
    uint32_t unpackedSize = 0;
    std::string bytes;

    // As trace.dat stores it: both sizes, then the bytes.
    std::string stored() const;
    bool operator==(const Packed&) const = default;
};

class Packer {
public:
    Packer();
    Packed pack(std::string_view bytes);

private:
    std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> m_context;
    std::string m_scratch;
};

Result<std::string> unpack(const Packed& packed);

// The chunk with its first page flagged as the kernel flags one that follows overwritten events. Without
// this, a reader would take a CPU whose oldest data was dropped for one that had nothing to say.
Result<Packed> markedAsFollowingLoss(const Packed& chunk, PageLayout page);

} // namespace tracefin::record
