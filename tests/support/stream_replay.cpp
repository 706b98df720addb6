#include "tests/support/stream_replay.h"

#include "model/formats/format.h"
#include "model/kernel/kernel_recording.h"
#include "tests/support/testing.h"

#include <zstd.h>

#include <cstring>

namespace tracefin::testing {
namespace {

enum Kind : uint32_t { Head = 1, Pages, TaskNames, End, Round };

std::string number(uint64_t value, size_t size)
{
    return {reinterpret_cast<const char*>(&value), size};
}

std::string frame(Kind kind, const std::string& content)
{
    return number(kind, 4) + number(content.size(), 4) + content;
}

/// Fills ring-buffer pages.
class Pager {
public:
    explicit Pager(const PageLayout& layout) : m_layout(layout) {}

    void add(uint64_t time, const Event& event, bool followsLoss)
    {
        const size_t size = (event.size + size_t{3}) & ~size_t{3};
        const bool isLong = size > 112;
        if (m_pages.empty() || followsLoss || time - m_time >= (1U << 27) ||
            m_layout.dataOffset + m_used + size + 8 > m_layout.pageSize) {
            m_pages.resize(m_pages.size() + m_layout.pageSize);
            m_used = 0;
            m_flags = followsLoss ? 1U << 31 : 0;
            put(0, m_time = time, 8);
        }
        append((time - std::exchange(m_time, time)) << 5 | (isLong ? 0 : size / 4));
        if (isLong)
            append(size + 4);
        std::memcpy(page() + m_layout.dataOffset + m_used, event.payload, event.size);
        m_used += size;
        put(8, m_used | m_flags, 4);
    }

    std::string take() { return std::move(m_pages); }

private:
    char* page() { return &m_pages[m_pages.size() - m_layout.pageSize]; }
    void put(size_t offset, uint64_t value, size_t size) { std::memcpy(page() + offset, &value, size); }
    void append(uint64_t word) { put(m_layout.dataOffset + std::exchange(m_used, m_used + 4), word, 4); }

    const PageLayout& m_layout;
    std::string m_pages;
    size_t m_used = 0;
    uint64_t m_flags = 0;
    uint64_t m_time = 0;
};

} // namespace

StreamReplay::StreamReplay(const std::string& path) : m_path(path)
{
    Progress progress;
    m_recording = openRecording(path, progress);
    Chunk chunk;
    for (size_t stream = 0; stream < m_recording->streams.size(); ++stream) {
        for (size_t index = 0; index < m_recording->streams[stream].chunkCount; ++index) {
            m_recording->read(static_cast<StreamId>(stream), index, chunk);
            m_eventCount += std::ssize(chunk.events);
            for (const Event& event : chunk.events)
                m_range = {std::min(m_range.start, event.time), std::max(m_range.end, event.time)};
        }
    }
    rewind(m_range.start);
}

void StreamReplay::rewind(Timestamp start, double speed)
{
    m_readers = std::vector<Reader>(m_recording->streams.size());
    m_start = start;
    m_speed = speed;
}

std::string StreamReplay::begin() const
{
    std::string names;
    for (const auto& [pid, task] : m_recording->tasks)
        names += std::to_string(raw(pid)) + ' ' + task.name + '\n';
    // The events of the head are not read, so the file itself will do.
    return "tracefin-live 1\n" + frame(Head, readFile(m_path)) + frame(TaskNames, names);
}

std::string StreamReplay::pagesUpTo(size_t stream, Timestamp time)
{
    Pager pager(dynamic_cast<const KernelRecording&>(*m_recording).layout);
    for (Reader& reader = m_readers[stream];;) {
        if (reader.nextEvent == reader.chunk.events.size()) {
            if (reader.nextChunk == m_recording->streams[stream].chunkCount)
                break;
            m_recording->read(static_cast<StreamId>(stream), reader.nextChunk++, reader.chunk);
            reader.nextEvent = 0;
            continue;
        }
        const Event& event = reader.chunk.events[reader.nextEvent];
        const Timestamp when = m_start + scaled(event.time - m_range.start, 1 / m_speed);
        if (when >= time)
            break;
        pager.add(static_cast<uint64_t>(nanos(when)), event,
                  std::ranges::count(reader.chunk.losses, reader.nextEvent++, &Chunk::Loss::beforeEvent) > 0);
    }
    return pager.take();
}

std::string StreamReplay::roundUpTo(Timestamp time)
{
    constexpr size_t kMostPerFrame = 64 << 10;
    std::string frames;
    for (size_t stream = 0; stream < m_readers.size(); ++stream) {
        const std::string all = pagesUpTo(stream, time);
        for (size_t offset = 0; offset < all.size(); offset += kMostPerFrame) {
            const std::string_view pages = std::string_view(all).substr(offset, kMostPerFrame);
            std::string packed(ZSTD_compressBound(pages.size()), '\0');
            packed.resize(ZSTD_compress(packed.data(), packed.size(), pages.data(), pages.size(), 1));
            frames += frame(Pages, number(slot(*m_recording->streams[stream].cpu), 4) +
                                       std::string(pages.substr(0, 8)) + number(pages.size(), 4) +
                                       number(packed.size(), 4) + packed);
        }
    }
    return frames + frame(Round, {});
}

std::string StreamReplay::end()
{
    return frame(End, {});
}

std::string StreamReplay::whole(Duration round)
{
    std::string stream = begin();
    for (Timestamp time = m_start; time <= m_start + scaled(m_range.length(), 1 / m_speed);)
        stream += roundUpTo(time += round);
    return stream + end();
}

} // namespace tracefin::testing
