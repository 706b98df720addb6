#include "kernel/cpu_reader.h"

#include <unistd.h>

#include <algorithm>

namespace tracefin::record {

CpuStatistics readStatistics(const Tracefs& buffer, uint32_t cpu)
{
    const std::string text = fmt::format("CPU: {}\n{}", cpu, buffer.read(cpuFile(cpu, "stats")).value_or(""));
    const auto of = [&text](std::string_view label) { return countAfter(text, label).value_or(0); };
    return {text, of("\nread events:"), of("\noverrun:") + of("\ncommit overrun:") + of("\ndropped events:")};
}

CpuReader::CpuReader(const Setup& setup, uint32_t cpu, Fd pipe)
    : m_setup(setup), m_cpu(cpu), m_pipe(std::move(pipe)), m_chunk(setup.chunkPages * setup.page.size, '\0')
{
}

// Reading may itself cause events, so the buffer need never be empty. The first short page can be the rest of
// one that was read in part last time, but a second means that the reader has caught up with the kernel.
Result<uint64_t> CpuReader::drain(Packer& packer)
{
    constexpr uint64_t kSparePages = 4;
    const uint64_t mostPages = m_setup.bufferPages + kSparePages;
    uint64_t pages = 0;
    bool lost = false;
    for (int shortPages = 0; shortPages < 2 && pages < mostPages; ++pages) {
        const std::string_view page = TRY(readPage());
        if (page.empty())
            break;
        const uint32_t length = m_setup.page.dataLength(page);
        m_bytesRead += length;
        shortPages += length < m_setup.page.size / 2;
        lost |= m_setup.page.followsLoss(page);
        if (m_setup.onPage)
            m_setup.onPage(m_cpu, page);
        if (m_filled == m_chunk.size())
            TRY(flush(packer));
    }
    m_backlog += pages + (lost ? pagesNewlyLost() : 0);
    m_peakBacklog = std::max(m_peakBacklog, m_backlog);
    if (pages < mostPages)
        m_backlog = 0;
    return pages;
}

Result<> CpuReader::flush(Packer& packer)
{
    if (m_filled == 0)
        return {};
    const std::string_view pages(m_chunk.data(), std::exchange(m_filled, 0));
    return m_setup.onChunk(
        {m_cpu, Duration(static_cast<int64_t>(PageLayout::time(pages))), packer.pack(pages)});
}

Result<std::string_view> CpuReader::readPage()
{
    char* page = m_chunk.data() + m_filled;
    const ssize_t count = read(m_pipe.get(), page, m_setup.page.size);
    m_online = count >= 0 || errno != ENODEV;
    if (count < 0 && m_online && errno != EAGAIN && errno != EINTR)
        return fail("{}: {}", m_setup.buffer.path(cpuFile(m_cpu, "trace_pipe_raw")), errnoText());
    if (count <= 0)
        return {};
    std::fill(page + count, page + m_setup.page.size, '\0');
    m_filled += m_setup.page.size;
    return std::string_view(page, m_setup.page.size);
}

// The kernel counts lost events, not their bytes: take them to be as large as the ones that were read.
uint64_t CpuReader::pagesNewlyLost()
{
    const CpuStatistics now = readStatistics(m_setup.buffer, m_cpu);
    const uint64_t events =
        now.eventsLost - std::min(std::exchange(m_eventsLost, now.eventsLost), now.eventsLost);
    return events * (m_bytesRead / std::max<uint64_t>(now.eventsRead, 1) + 1) / m_setup.page.size;
}

} // namespace tracefin::record
