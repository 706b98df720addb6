#include "model/load/reread.h"

#include "model/load/loader.h"

namespace tracefin {
namespace {

/// Gives each chunk the times and gaps that it had during the load.
class Rereader final : public ChunkHandler {
public:
    explicit Rereader(const Trace& trace) : m_trace(trace) {}

    void prepare(DecodedChunk& decoded, Chunk& chunk, Timestamp /*floor*/) const override
    {
        const auto& blocks = m_trace.streams()[slot(decoded.stream)].blocks;
        const auto own = std::ranges::equal_range(blocks, decoded.chunkIndex, {}, &Block::chunk);
        decoded.blocks.assign(own.begin(), own.end());
        auto& events = chunk.events;
        size_t known = 0;
        for (const Block& block : own) {
            // The file may have changed since. Times come from the index, which keeps them in order, and the
            // chunk ends at an event that the index does not know.
            const auto part = std::span(events).subspan(known, std::min(block.size(), events.size() - known));
            const Block copy = block; // No store to an event can change this one.
            size_t index = 0;
            for (; index < part.size() && part[index].type == copy.type(index); ++index)
                part[index].time = copy.time(index);
            known += index;
            if (index < block.size())
                break;
        }
        events.resize(known);
    }

    void admit(DecodedChunk& decoded, const Chunk& /*chunk*/) override
    {
        const auto own = std::ranges::equal_range(m_trace.streams()[slot(decoded.stream)].gaps,
                                                  decoded.chunkIndex, {}, &Gap::chunk);
        decoded.gaps.assign(own.begin(), own.end());
    }

    Timestamp traceStart() const override { return m_trace.range().start; }

private:
    const Trace& m_trace;
};

} // namespace

void reread(const Trace& trace, std::span<Subscriber> subscribers, Progress& progress, bool asInLoad)
{
    std::set<TypeId> wanted;
    for (const Subscriber& subscriber : subscribers) {
        if (!asInLoad && !subscriber.hasUseFor(trace.typeCounts()))
            continue;
        for (const auto& [type, count] : trace.typeCounts()) {
            if (subscriber.wants(type))
                wanted.insert(type);
        }
    }
    const auto isWanted = [&](TypeId type) { return wanted.contains(type); };
    std::vector<std::vector<uint32_t>> chunks(trace.streams().size());
    if (!wanted.empty() || (asInLoad && std::ranges::any_of(subscribers, &Subscriber::wantsEvents))) {
        for (size_t index = 0; index < chunks.size(); ++index) {
            auto& list = chunks[index];
            for (const Block& block : trace.streams()[index].blocks) {
                if (!wanted.empty() && std::ranges::any_of(block.types(), isWanted))
                    list.push_back(block.chunk);
            }
            for (const Gap& gap : trace.streams()[index].gaps)
                list.push_back(static_cast<uint32_t>(gap.chunk));
            std::ranges::sort(list);
            list.erase(std::unique(list.begin(), list.end()), list.end());
        }
    }
    Rereader rereader(trace);
    Loader(trace.recording(), chunks, rereader, subscribers).run(progress);
}

} // namespace tracefin
