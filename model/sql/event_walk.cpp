#include "model/sql/event_walk.h"

#include "model/base/parallel.h"

namespace tracefin::sql {

EventWalk::EventWalk(const Source& source, StreamId stream, const Limits& limits,
                     const std::vector<uint8_t>& types)
    : m_source(source),
      m_stream(stream),
      m_blocks(source.document.trace().streams()[slot(stream)].blocks),
      m_limits(limits),
      m_types(types),
      m_held(1)
{
}

void EventWalk::restart()
{
    const Stream& stream = m_source.document.trace().streams()[slot(m_stream)];
    const bool isBackward = m_limits.order == Limits::Order::Backward;
    m_step = isBackward ? SIZE_MAX : 1;
    m_nextBlock = stream.blockFrom(isBackward ? m_limits.range.end : m_limits.range.start);
    if (isBackward && !isInRange(m_nextBlock))
        --m_nextBlock;
    m_match = m_matchCount = 0;
    m_chunksAtOnce = 1;
}

bool EventWalk::isInRange(size_t block) const
{
    return block < m_blocks.size() && m_blocks[block].first < m_limits.range.end &&
           m_blocks[block].last >= m_limits.range.start;
}

bool EventWalk::mayMatch(size_t block) const
{
    const auto isWanted = [this](TypeId type) { return m_types[slot(type)] != 0; };
    const auto isAsked = [this](Pid pid) { return m_limits.pids->contains(raw(pid)); };
    return std::ranges::any_of(m_blocks[block].types(), isWanted) &&
           (!m_limits.pids || std::ranges::any_of(m_blocks[block].pids(), isAsked)) &&
           (!m_source.selection || m_source.selection->countIn(m_stream, block) > 0);
}

void EventWalk::findMatches(size_t number)
{
    const Block& block = m_blocks[number];
    const size_t first = block.countBefore(m_limits.range.start);
    const size_t end = block.countBefore(m_limits.range.end);
    m_matches.resize(std::max(m_matches.size(), block.size()));
    uint16_t* const begin = m_matches.data();
    uint16_t* out = begin;
    const uint8_t* const types = m_types.data();
    for (size_t index = first; index < end; ++index) {
        *out = static_cast<uint16_t>(index);
        out += types[slot(block.type(index))];
    }
    if (m_limits.pids)
        out = std::remove_if(begin, out,
                             [&](size_t index) { return !m_limits.pids->contains(raw(block.pid(index))); });
    if (m_source.selection)
        out = std::remove_if(begin, out,
                             [&](size_t index) { return !m_source.selection->has(m_stream, number, index); });
    if (m_step != 1)
        std::reverse(begin, out);
    m_block = &block;
    m_matchCount = static_cast<size_t>(out - begin);
}

bool EventWalk::nextBlock()
{
    m_match = m_matchCount = 0;
    for (; m_matchCount == 0 && isInRange(m_nextBlock); m_nextBlock += m_step) {
        if (mayMatch(m_nextBlock))
            findMatches(m_nextBlock);
    }
    m_source.progress.check();
    return m_matchCount > 0;
}

/// Unpacking is most of the cost of a field. So the longer a walk goes on, the more chunks it reads at once,
/// on every core; one that wants a single row reads a single chunk.
void EventWalk::readAhead()
{
    constexpr size_t kMostChunksOfAllStreams = 512;
    constexpr size_t kMostChunks = 32;
    const Trace& trace = m_source.document.trace();
    std::vector<uint32_t> wanted{m_block->chunk};
    for (size_t block = m_nextBlock; wanted.size() < m_chunksAtOnce && isInRange(block); block += m_step) {
        if (m_blocks[block].chunk != wanted.back() && mayMatch(block))
            wanted.push_back(m_blocks[block].chunk);
    }
    m_held.resize(std::max(m_held.size(), wanted.size()));
    parallelFor(wanted.size(), [&](size_t index) {
        trace.recording().read(m_stream, wanted[index], m_held[index].chunk);
        m_held[index].index = wanted[index];
    });
    m_current = 0;
    m_chunksAtOnce =
        std::min({2 * m_chunksAtOnce, kMostChunks, 1 + kMostChunksOfAllStreams / trace.streams().size()});
}

Event EventWalk::event()
{
    if (m_held[m_current].index != m_block->chunk) [[unlikely]] {
        const auto held = std::ranges::find(m_held, m_block->chunk, &HeldChunk::index);
        m_current = static_cast<size_t>(held - m_held.begin());
        if (held == m_held.end())
            readAhead();
    }
    return Trace::eventIn(m_held[m_current].chunk, m_stream, *m_block, index());
}

} // namespace tracefin::sql
