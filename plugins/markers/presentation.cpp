#include "plugins/markers/presentation.h"

#include "model/base/text.h"
#include "model/plugin/counter_table.h"

#include <fmt/core.h>

namespace tracefin::markers {
namespace {

using Book = std::shared_ptr<const MarkerBook>;

constexpr const char* kGroup = "Markers";

const char* doubtOf(const Span& span)
{
    return span.detail & MarkerSlices::NeverEnds     ? "never ends"
           : span.detail & MarkerSlices::CrossesLoss ? "crosses lost events"
                                                     : "";
}

class MarkerLegend final : public SpanLegend {
public:
    explicit MarkerLegend(Book book) : m_book(std::move(book))
    {
        // Numbers are left out, so that "DrawFrame 12" and "DrawFrame 13" look alike.
        for (std::string name : m_book->slices.names) {
            std::erase_if(name, isDigit);
            m_colours.push_back(static_cast<uint32_t>(std::hash<std::string>()(name)));
        }
    }

    Look look(uint32_t label) const override { return {Ink::Keyed, m_colours[label]}; }
    std::string caption(const Span& span) const override { return m_book->slices.names[span.label]; }
    Details details(const Span& span) const override
    {
        Details details{.title = caption(span)};
        if (span.detail != 0)
            details.facts.push_back(
                {"Caution", fmt::format("It {}, so its length is not known.", doubtOf(span))});
        return details;
    }

private:
    Book m_book;
    std::vector<uint32_t> m_colours;
};

std::vector<SpanLayer> layersOf(const SpanRows& rows, const std::shared_ptr<const SpanLegend>& legend)
{
    std::vector<SpanLayer> layers;
    layers.reserve(rows.size());
    for (const auto& row : rows)
        layers.push_back({row, legend, static_cast<int>(layers.size())});
    return layers;
}

/// The pid is part of id and title only where two processes use a name, since pids differ between recordings.
template <typename Tracks>
std::map<MarkerBook::Track, std::string> titlesOf(const Tracks& tracks)
{
    std::map<std::string, int> uses;
    for (const auto& [track, content] : tracks)
        ++uses[track.second];
    std::map<MarkerBook::Track, std::string> titles;
    for (const auto& [track, content] : tracks)
        titles[track] =
            uses[track.second] == 1 ? track.second : fmt::format("{} ({})", track.second, raw(track.first));
    return titles;
}

std::string asyncLaneId(const std::string& title)
{
    return "markers/async/" + title;
}

std::vector<Lane> processLanes(const MarkerBook& book, const std::shared_ptr<const SpanLegend>& legend)
{
    constexpr size_t kFewLanes = 16;
    std::vector<Lane> lanes;
    for (const auto& [track, title] : titlesOf(book.asynchronous))
        lanes.push_back({.id = asyncLaneId(title),
                         .title = title,
                         .group = kGroup,
                         .layers = layersOf(book.asynchronous.at(track), legend)});
    for (const auto& [track, title] : titlesOf(book.counters))
        lanes.push_back({.id = "markers/counter/" + title,
                         .title = title,
                         .group = kGroup,
                         .counters = {book.counters.at(track)}});
    for (Lane& lane : lanes)
        lane.shownAtFirst = lanes.size() <= kFewLanes;
    return lanes;
}

std::vector<Lane> threadLanes(const MarkerBook& book, ThreadId thread,
                              const std::shared_ptr<const SpanLegend>& legend)
{
    SpanRows rows;
    if (const auto slices = book.slices.byThread.find(thread); slices != book.slices.byThread.end())
        rows = slices->second;
    if (const auto instants = book.instants.find(thread); instants != book.instants.end())
        rows.push_back(instants->second);
    if (rows.empty())
        return {};
    return {{.id = "markers", .title = "markers", .layers = layersOf(rows, legend)}};
}

std::vector<ThreadId> busiestThreads(const MarkerBook& book)
{
    constexpr size_t kFewThreads = 4;
    std::vector<ThreadId> threads;
    threads.reserve(book.slices.byThread.size());
    for (const auto& [thread, rows] : book.slices.byThread)
        threads.push_back(thread);
    std::ranges::stable_sort(threads, std::greater(), [&](ThreadId thread) {
        return book.slices.byThread.at(thread).front()->size();
    });
    threads.resize(std::min(threads.size(), kFewThreads));
    return threads;
}

/// One row of one lane.
struct Source {
    const char* kind;
    const SpanList* spans;
    int64_t depth;
    std::optional<ThreadId> thread;
    Pid process;
    std::string lane;
};

std::vector<Source> sourcesOf(const MarkerBook& book)
{
    std::vector<Source> sources;
    for (const auto& [thread, rows] : book.slices.byThread) {
        for (int64_t depth = 0; const auto& row : rows)
            sources.push_back({"slice", row.get(), depth++, thread});
    }
    for (const auto& [thread, row] : book.instants)
        sources.push_back({"instant", row.get(), 0, thread});
    for (const auto& [track, title] : titlesOf(book.asynchronous)) {
        for (const auto& row : book.asynchronous.at(track))
            sources.push_back({"async", row.get(), 0, std::nullopt, track.first, asyncLaneId(title)});
    }
    return sources;
}

void listMarkers(const MarkerBook& book, const ThreadTable& threads, const Scope& scope,
                 const TableSource::RowSink& sink)
{
    const std::vector<Source> sources = sourcesOf(book);
    const auto ownerOf = [&](const Source& source, const Span& span) {
        return source.thread ? source.thread : threads.find(source.process, span.start);
    };
    std::vector<std::pair<Span, const Source*>> found;
    for (const Source& source : sources) {
        source.spans->forEach(scope.range, [&](const Span& span) {
            if (scope.has(Place{span.range(), ownerOf(source, span)}))
                found.emplace_back(span, &source);
        });
    }
    std::ranges::stable_sort(found, {}, [](const auto& entry) { return entry.first.start; });
    for (const auto& [span, source] : found) {
        const auto owner = ownerOf(*source, span);
        sink({{nanos(span.start), nanos(span.duration), source->kind, book.slices.names[span.label],
               int64_t{raw(owner ? threads[*owner].pid : source->process)},
               owner ? Value(std::string(threads[*owner].nameAt(span.start))) : Value(), source->depth,
               doubtOf(span)},
              Place{.range = span.range(), .thread = source->thread, .lane = source->lane}});
    }
}

std::vector<std::string> warningsOf(const MarkerBook& book)
{
    std::vector<std::string> warnings;
    if (book.endsWithoutBegin > 0)
        warnings.push_back(fmt::format("Markers: left out {} whose begin is not in the trace.",
                                       counted(book.endsWithoutBegin, "end")));
    if (book.neverEnded > 0)
        warnings.push_back(
            fmt::format("Markers: drew {} without an end up to where the thread or the trace ends.",
                        counted(book.neverEnded, "slice")));
    if (book.tooDeep > 0)
        warnings.push_back(fmt::format("Markers: left out {} that began while {} others were open.",
                                       counted(book.tooDeep, "slice"), MarkerBookWriter::kMostDepth));
    return warnings;
}

} // namespace

TableInfo markersTable()
{
    return {"markers",
            "Markers",
            "a slice or an instant that a program wrote to trace_marker",
            {{"ts_ns", "Time", Column::Time},
             {"duration_ns", "Duration", Column::Length},
             {"kind", "Kind", Column::Text},
             {"name", "Name", Column::Text},
             {"pid", "PID", Column::Id},
             {"comm", "Task", Column::Text},
             {"depth", "Depth", Column::Id},
             {"doubt", "Caution", Column::Text}}};
}

Results present(const Book& book, const ThreadTable& threads)
{
    const std::shared_ptr<const SpanLegend> legend = std::make_shared<MarkerLegend>(book);
    Results results{.lanes = processLanes(*book, legend),
                    .threadLanes = [=](ThreadId thread) { return threadLanes(*book, thread, legend); },
                    .threadsShownAtFirst = busiestThreads(*book),
                    .warnings = warningsOf(*book),
                    .shared = std::shared_ptr<const MarkerSlices>(book, &book->slices)};
    if (!book->counters.empty())
        results.tables["counters"] = counterRows(results.lanes);
    if (!book->slices.names.empty())
        results.tables["markers"].rows = [book, &threads](const Scope& scope,
                                                          const TableSource::RowSink& sink) {
            listMarkers(*book, threads, scope, sink);
        };
    return results;
}

} // namespace tracefin::markers
