#include "model/live/page_recording.h"

#include "model/formats/common/compression.h"

#include <unordered_set>

namespace tracefin::live {

PageRecording::PageRecording(std::shared_ptr<const KernelRecording> head, const Segments& segments)
    : m_head(std::move(head)), m_parts(static_cast<size_t>(m_head->cpuCount))
{
    format = "live recording";
    kernel = m_head->kernel;
    machine = m_head->machine;
    clock = m_head->clock;
    clockIsNanoseconds = m_head->clockIsNanoseconds;
    cpuCount = m_head->cpuCount;
    facts = m_head->facts;
    layout = m_head->layout;
    kallsyms = m_head->kallsyms;
    addPrintkFormats(m_head->printkFormats());
    for (const EventType* type : m_head->schema.types())
        addFormat(type->system(), std::string(m_head->formatText(type->id())));

    for (auto first = segments.begin(); first != segments.end();) {
        auto end = std::adjacent_find(first, segments.end(), [](const auto& earlier, const auto& later) {
            return hasHoleBetween(*earlier, *later);
        });
        end += end == segments.end() ? 0 : 1;
        const TimeRange times{(*first)->times.start, end[-1]->times.end};
        for (std::unordered_set<const Piece*> listed; const auto& segment : std::span(first, end)) {
            for (const auto& pages : segment->pieces) {
                if (listed.insert(pages.get()).second)
                    m_parts[pages->cpu].push_back({pages, times});
            }
        }
        first = end;
        for (std::vector<Part>& parts : m_parts)
            parts.resize(parts.size() + (first == segments.end() ? 0 : 1));
    }
    for (int32_t cpu = 0; const std::vector<Part>& parts : m_parts)
        streams.push_back({.cpu = Cpu{cpu++}, .chunkCount = parts.size()});
}

void PageRecording::read(StreamId stream, size_t index, Chunk& into) const
{
    const auto& [pages, times] = m_parts[slot(stream)][index];
    if (!pages) {
        into.reset(0);
        return into.losses.push_back({});
    }
    readPages(*pages, layout, into);
    const auto countBefore = [&](Timestamp time) {
        return static_cast<size_t>(
            std::ranges::find_if(into.events, [&](const Event& event) { return event.time >= time; }) -
            into.events.begin());
    };
    const size_t first = countBefore(times.start);
    const size_t end = countBefore(times.end);
    // A loss just before the first event that is too new may reach back into these times.
    std::erase_if(into.losses, [&](const Chunk::Loss& loss) {
        return loss.beforeEvent < first || loss.beforeEvent > end;
    });
    for (Chunk::Loss& loss : into.losses)
        loss.beforeEvent -= first;
    if (first > 0)
        std::ranges::copy(std::span(into.events).subspan(first, end - first), into.events.begin());
    into.events.resize(end - first);
}

void readPages(const Piece& pages, const PageLayout& layout, Chunk& into)
{
    const size_t size = tracedat::decompress(tracedat::Compression::Zstd, asBytes(pages.bytes),
                                             {into.reset(pages.unpackedSize), pages.unpackedSize});
    walkPages(layout, static_cast<StreamId>(pages.cpu), size, std::nullopt, into);
    if (size < pages.unpackedSize) {
        into.damagedBytes += pages.unpackedSize - size;
        into.losses.push_back({into.events.size()});
    }
}

} // namespace tracefin::live
