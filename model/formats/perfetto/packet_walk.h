#pragma once

#include "model/base/file.h"
#include "model/base/progress.h"
#include "model/formats/perfetto/wire.h"

#include <optional>

namespace tracefin::perfetto {

/// Whole packets, side by side.
struct Extent {
    std::shared_ptr<File> file;
    uint64_t offset = 0;
    uint64_t size = 0;
};

struct Frame {
    size_t headSize = 0;
    uint64_t size = 0;
};
/// Of the packet that `bytes` start with, head included. It may be longer than they are.
std::optional<Frame> frameOf(Text bytes);
/// How many well-formed packets `bytes` start with, up to `most`.
size_t countPackets(Text bytes, size_t most);

struct Damage {
    uint64_t skippedBytes = 0;
    bool isCut = false;
};

/// Visits each packet of a file with its place. After damage, it goes on where packets start again.
Damage walkPackets(const std::shared_ptr<File>& file, Progress& progress,
                   const std::function<void(Text packet, const Extent&)>& visit);

/// What a compressed packet holds, as far as it unpacks.
std::string inflated(Text packed, bool isZstd);
size_t sizeOfWholePackets(Text bytes);

} // namespace tracefin::perfetto
