#pragma once

#include "model/formats/common/compression.h"
#include "model/formats/common/expansion.h"
#include "model/formats/tracedat/time_correction.h"
#include "model/kernel/kernel_recording.h"

namespace tracefin {
class CacheWriter;
}

namespace tracefin::tracedat {

/// Where a chunk's bytes are in the file. One that stands for unreadable bytes has `size` 0.
struct ChunkPlace {
    uint64_t offset = 0;
    uint32_t storedSize = 0;
    uint32_t size = 0;
};

/// The pages of one CPU of one buffer.
struct CpuData {
    std::string instance;
    Cpu cpu{};
    uint32_t pageSize = 0;
    Compression compression = Compression::None;
    /// As the file declares them.
    uint64_t offset = 0;
    uint64_t size = 0;

    std::vector<ChunkPlace> chunks;
    /// How much of `size` lies past the end of the file.
    uint64_t missing = 0;
};

class DatRecording final : public KernelRecording {
public:
    void read(StreamId stream, size_t index, Chunk& into) const override;
    /// Only the places of the chunks, which take a read each to find. The header is quick to parse again.
    void save(CacheWriter& writer) const;

    std::shared_ptr<File> file;
    Expansion expansion;
    /// The algorithm of the sections that are compressed.
    Compression compression = Compression::None;
    TimeCorrection timeCorrection;
    /// By stream.
    std::vector<CpuData> cpus;
    bool lostItsTable = false;
    /// Of a persistent buffer: its name, a colon, and its last_boot_info.
    std::string lastBoot;
    /// By instance and CPU.
    std::map<std::pair<std::string, Cpu>, int64_t> reportedLosses;
    /// What a latency tracer printed, in the files that hold that instead of pages.
    std::shared_ptr<File> latencyText;
};

} // namespace tracefin::tracedat
