#include "model/query/selection.h"

#include "model/base/parallel.h"

namespace tracefin {
namespace {

constexpr size_t kBlocksPerThreadAndStep = 32;

} // namespace

int64_t Selection::count(StreamId stream) const
{
    return keepsEverything() ? m_trace->streams()[slot(stream)].size()
                             : m_streams[slot(stream)].before.back();
}

int64_t Selection::countIn(StreamId stream, size_t block) const
{
    if (keepsEverything())
        return std::ssize(m_trace->streams()[slot(stream)].blocks[block]);
    const Kept& kept = m_streams[slot(stream)];
    return kept.countBefore(block + 1) - kept.countBefore(block);
}

bool Selection::has(StreamId stream, size_t block, size_t index) const
{
    const uint64_t* bits = keepsEverything() ? nullptr : m_streams[slot(stream)].bitsOf(block);
    return bits ? bits[index / 64] >> index % 64 & 1 : countIn(stream, block) > 0;
}

int64_t Selection::rank(StreamId stream, size_t block, size_t index) const
{
    const auto& blocks = m_trace->streams()[slot(stream)].blocks;
    if (block == blocks.size())
        return count(stream);
    if (keepsEverything())
        return blocks[block].position + static_cast<int64_t>(index);
    int64_t rank = m_streams[slot(stream)].countBefore(block);
    const uint64_t* bits = m_streams[slot(stream)].bitsOf(block);
    if (!bits)
        return rank + std::min(static_cast<int64_t>(index), countIn(stream, block));
    for (; index >= 64; index -= 64)
        rank += std::popcount(*bits++);
    return rank + (index > 0 ? std::popcount(*bits << (64 - index)) : 0);
}

std::pair<size_t, size_t> Selection::locate(StreamId stream, int64_t rank) const
{
    if (keepsEverything()) {
        const Stream& all = m_trace->streams()[slot(stream)];
        const size_t block = all.blockOf(rank);
        return {block, rank - all.blocks[block].position};
    }
    const Kept& kept = m_streams[slot(stream)];
    const size_t block =
        kept.first + static_cast<size_t>(std::ranges::upper_bound(kept.before, rank) - kept.before.begin()) -
        1;
    int64_t skip = rank - kept.countBefore(block);
    const uint64_t* bits = kept.bitsOf(block);
    if (!bits)
        return {block, skip};
    size_t word = 0;
    for (; std::popcount(bits[word]) <= skip; ++word)
        skip -= std::popcount(bits[word]);
    uint64_t rest = bits[word];
    for (; skip > 0; --skip)
        rest &= rest - 1;
    return {block, 64 * word + static_cast<size_t>(std::countr_zero(rest))};
}

Scan::Scan(const Document& document, const Expression& expression, Timestamp focus)
    : m_trace(document.trace()), m_focus(focus)
{
    if (expression.keepsEverything()) {
        m_matches = m_trace.eventCount();
        return;
    }
    m_predicates = bindToTypes(expression, document);
    for (const Stream& stream : m_trace.streams()) {
        const auto id = static_cast<StreamId>(m_scanned.size());
        const size_t middle = m_scanned.emplace_back(Scanned{stream.blockFrom(focus)}).middle;
        offer(id, middle, 1);
        offer(id, middle - 1, -1);
        m_blockCount += stream.blocks.size();
    }
}

void Scan::offer(StreamId stream, size_t block, int32_t step)
{
    if (const auto& blocks = m_trace.streams()[slot(stream)].blocks; block < blocks.size())
        m_nearest.push({std::max(blocks[block].first - m_focus, m_focus - blocks[block].last), stream,
                        static_cast<uint32_t>(block), step});
}

bool Scan::advance(Progress& progress)
{
    std::vector<Job> jobs;
    while (jobs.size() < kBlocksPerThreadAndStep * threadCount() && !m_nearest.empty()) {
        const Job& job = jobs.emplace_back(m_nearest.top());
        m_nearest.pop();
        offer(job.stream, static_cast<size_t>(int64_t{job.block} + job.step), job.step);
    }
    std::vector<Outcome> outcomes(jobs.size());
    parallelFor(jobs.size(), [&](size_t index) {
        const Job& job = jobs[index];
        outcomes[index] = scanBlock(job.stream, m_trace.streams()[slot(job.stream)].blocks[job.block]);
    });
    for (size_t index = 0; index < jobs.size(); ++index) {
        Scanned& scanned = m_scanned[slot(jobs[index].stream)];
        (jobs[index].step > 0 ? scanned.later : scanned.earlier).push_back(outcomes[index]);
        m_matches += static_cast<int64_t>(outcomes[index].count);
    }
    m_done += jobs.size();
    progress.report(m_done, m_blockCount);
    return !m_nearest.empty();
}

Scan::Outcome Scan::scanBlock(StreamId stream, const Block& block) const
{
    using Verdict = Predicate::Verdict;
    thread_local Chunk scratch;
    Candidate candidate(m_trace, stream, block, scratch);
    thread_local std::vector<Verdict> verdicts;
    verdicts.resize(std::max(verdicts.size(), m_predicates.size()));
    bool none = true;
    bool all = true;
    for (const TypeId type : block.types()) {
        const Verdict verdict = verdicts[slot(type)] = m_predicates[slot(type)].verdictOn(candidate);
        none &= verdict == Verdict::None;
        all &= verdict == Verdict::All;
    }
    if (none || all)
        return {nullptr, all ? block.size() : 0};

    // Listing the undecided events first keeps unpredictable branches out of this loop.
    std::array<uint64_t, Block::kMostEvents / 64> bits{};
    std::array<uint16_t, Block::kMostEvents> undecided;
    const Verdict* verdictOf = verdicts.data();
    size_t open = 0;
    for (size_t index = 0; index < block.size(); ++index) {
        const Verdict verdict = verdictOf[slot(block.type(index))];
        bits[index / 64] |= uint64_t{verdict == Verdict::All} << index % 64;
        undecided[open] = static_cast<uint16_t>(index);
        open += verdict == Verdict::Some;
    }
    for (const size_t index : std::span(undecided).first(open)) {
        candidate.index = index;
        bits[index / 64] |= uint64_t{m_predicates[slot(block.type(index))].test(candidate)} << index % 64;
    }

    const auto words = std::span(bits).first((block.size() + 63) / 64);
    size_t count = 0;
    for (const uint64_t word : words)
        count += static_cast<size_t>(std::popcount(word));
    if (count == 0 || count == block.size())
        return {nullptr, count};
    void* kept = std::memcpy(m_arena->allocate(words.size_bytes()), words.data(), words.size_bytes());
    return {static_cast<const uint64_t*>(kept), count};
}

std::shared_ptr<const Selection> Scan::selection() const
{
    auto selection = std::make_shared<Selection>(m_trace);
    selection->m_arena = m_arena;
    for (const auto& [middle, later, earlier] : m_scanned) {
        auto& kept = selection->m_streams.emplace_back();
        kept.first = middle - earlier.size();
        kept.bits.reserve(earlier.size() + later.size());
        kept.before.reserve(kept.bits.capacity() + 1);
        kept.before.push_back(0);
        const auto add = [&](const Outcome& outcome) {
            kept.before.push_back(kept.before.back() + static_cast<int64_t>(outcome.count));
            kept.bits.push_back(outcome.bits);
        };
        std::for_each(earlier.rbegin(), earlier.rend(), add);
        std::ranges::for_each(later, add);
    }
    return selection;
}

std::shared_ptr<const Selection> select(const Document& document, const Expression& expression,
                                        Progress& progress)
{
    Scan scan(document, expression);
    while (scan.advance(progress)) {
    }
    return scan.selection();
}

} // namespace tracefin
