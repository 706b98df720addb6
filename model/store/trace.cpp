#include "model/store/trace.h"

#include "model/base/failure.h"

#include <set>

namespace tracefin {
namespace {

constexpr size_t kCacheBytes = 16 << 20;

size_t footprint(const Chunk& chunk)
{
    return chunk.bytes.size() + chunk.events.size() * sizeof(Event) + sizeof chunk;
}

} // namespace

size_t Stream::blockFrom(Timestamp time) const
{
    return static_cast<size_t>(std::ranges::lower_bound(blocks, time, {}, &Block::last) - blocks.begin());
}

size_t Stream::blockOf(int64_t position) const
{
    assert(position >= 0 && !blocks.empty());
    return static_cast<size_t>(std::ranges::upper_bound(blocks, position, {}, &Block::position) -
                               blocks.begin()) -
           1;
}

Trace::Trace(std::shared_ptr<const Recording> recording)
    : m_recording(std::move(recording)),
      m_streams(m_recording->streams.size()),
      m_warnings(m_recording->warnings)
{
}

std::vector<Cpu> Trace::cpus() const
{
    std::set<Cpu> cpus;
    for (const StreamInfo& stream : m_recording->streams) {
        if (stream.cpu)
            cpus.insert(*stream.cpu);
    }
    return {cpus.begin(), cpus.end()};
}

int64_t Trace::busyCpuCount() const
{
    std::set<Cpu> cpus;
    for (size_t index = 0; index < m_streams.size(); ++index) {
        if (const auto cpu = m_recording->streams[index].cpu; cpu && m_streams[index].size() > 0)
            cpus.insert(*cpu);
    }
    return std::ssize(cpus);
}

int64_t Trace::eventCount() const
{
    int64_t total = 0;
    for (const Stream& stream : m_streams)
        total += stream.size();
    return total;
}

int64_t Trace::lostEventCount() const
{
    int64_t total = 0;
    for (size_t index = 0; index < m_streams.size(); ++index) {
        int64_t counted = 0;
        bool someUncounted = m_streams[index].gaps.empty();
        for (const Gap& gap : m_streams[index].gaps) {
            counted += gap.lostEvents.value_or(0);
            someUncounted |= !gap.lostEvents;
        }
        total += someUncounted ? std::max(counted, m_recording->streams[index].reportedLoss) : counted;
    }
    return total;
}

bool Trace::has(std::string_view eventName) const
{
    return std::ranges::any_of(m_typeCounts,
                               [&](const auto& entry) { return schema()[entry.first].name() == eventName; });
}

Event Trace::eventIn(const Chunk& chunk, StreamId stream, const Block& block, size_t index)
{
    const size_t place = block.indexInChunk + index;
    if (place < chunk.events.size() && chunk.events[place].type == block.type(index))
        return chunk.events[place];
    return {.time = block.time(index), .stream = stream, .type = block.type(index), .pid = block.pid(index)};
}

void Trace::checkUnchanged(const Chunk& chunk, const Block& block)
{
    bool isSame = block.indexInChunk + block.size() <= chunk.events.size();
    for (size_t index = 0; isSame && index < block.size(); ++index) {
        // The index has a later time where the file's steps back.
        const Event& event = chunk.events[block.indexInChunk + index];
        isSame = event.type == block.type(index) && event.pid == block.pid(index) &&
                 event.time <= block.time(index);
    }
    if (!isSame)
        throw Failure("the trace's file has shrunk or changed since it was opened. Open it again.");
}

void Trace::checkUnchanged() const
{
    Chunk chunk;
    for (size_t stream = 0; stream < m_streams.size(); ++stream) {
        if (const auto& blocks = m_streams[stream].blocks; !blocks.empty()) {
            m_recording->read(static_cast<StreamId>(stream), blocks.back().chunk, chunk);
            checkUnchanged(chunk, blocks.back());
        }
    }
}

EventHandle Trace::event(StreamId stream, const Block& block, size_t index) const
{
    auto holder = std::make_shared<std::pair<std::shared_ptr<const Chunk>, Event>>();
    holder->first = chunk(stream, block.chunk);
    holder->second = eventIn(*holder->first, stream, block, index);
    return {holder, &holder->second};
}

std::shared_ptr<const Chunk> Trace::chunk(StreamId stream, uint32_t index) const
{
    std::unique_lock lock(m_cacheMutex);
    const auto found = std::ranges::find_if(m_recentChunks, [&](const CachedChunk& cached) {
        return cached.stream == stream && cached.index == index;
    });
    if (found != m_recentChunks.end()) {
        m_recentChunks.splice(m_recentChunks.begin(), m_recentChunks, found);
        return found->chunk;
    }
    lock.unlock();
    auto fresh = std::make_shared<Chunk>();
    m_recording->read(stream, index, *fresh);
    lock.lock();
    for (; m_cachedBytes > kCacheBytes; m_recentChunks.pop_back())
        m_cachedBytes -= footprint(*m_recentChunks.back().chunk);
    m_cachedBytes += footprint(*fresh);
    m_recentChunks.push_front({stream, index, fresh});
    return fresh;
}

} // namespace tracefin
