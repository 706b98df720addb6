#pragma once

#include "kernel/tracefs.h"
#include "output/sink.h"

#include <functional>

namespace tracefin::record {

struct CpuStatistics {
    std::string text;
    uint64_t eventsRead = 0;
    uint64_t eventsLost = 0;
};

CpuStatistics readStatistics(const Tracefs& buffer, uint32_t cpu);

// Takes the pages out of one CPU's buffer, and makes chunks of them.
class CpuReader {
public:
    struct Setup {
        Tracefs buffer;
        PageLayout page;
        uint64_t bufferPages = 0;
        size_t chunkPages = 0;
        std::function<void(uint32_t cpu, std::string_view page)> onPage; // may be empty
        std::function<Result<>(Chunk)> onChunk;
    };

    CpuReader(const Setup& setup, uint32_t cpu, Fd pipe);

    // For poll(). Negative while the CPU has never been online.
    int descriptor() const { return m_online ? m_pipe.get() : -1; }
    // Reads at least what the buffer held at the call. Returns the number of pages.
    Result<uint64_t> drain(Packer& packer);
    // Hands on the pages that do not yet fill a chunk.
    Result<> flush(Packer& packer);
    // The most pages that were waiting at once, counting the ones that the kernel overwrote.
    uint64_t peakBacklog() const { return m_peakBacklog; }

private:
    Result<std::string_view> readPage();
    uint64_t pagesNewlyLost();

    const Setup& m_setup;
    uint32_t m_cpu;
    Fd m_pipe;
    bool m_online = true;
    std::string m_chunk;
    size_t m_filled = 0;
    uint64_t m_bytesRead = 0;
    uint64_t m_eventsLost = 0;
    uint64_t m_backlog = 0;
    uint64_t m_peakBacklog = 0;
};

} // namespace tracefin::record
