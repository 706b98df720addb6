#include "plugins/markers/presentation.h"

#include "model/base/text.h"
#include "model/results/counter_table.h"

#include <fmt/core.h>

namespace tracefin::markers {
namespace {

using SharedData = std::shared_ptr<const MarkerData>;

constexpr const char* kGroup = "Markers";

const char* doubtOf(const Span& span)
{
    return span.detail & MarkerSlices::NeverEnds     ? "never ends"
           : span.detail & MarkerSlices::CrossesLoss ? "crosses lost events"
                                                     : "";
}

class MarkerLegend final : public SpanLegend {
public:
    explicit MarkerLegend(SharedData data) : m_data(std::move(data))
    {
        // Numbers are left out, so that "DrawFrame 12" and "DrawFrame 13" look alike.
        for (std::string name : m_data->slices.names) {
            std::erase_if(name, isDigit);
            m_colours.push_back(static_cast<uint32_t>(std::hash<std::string>()(name)));
        }
    }

    Look look(uint32_t label) const override { return {Ink::Keyed, m_colours[label]}; }
    std::string caption(const Span& span) const override { return m_data->slices.names[span.label]; }
    Details details(const Span& span) const override
    {
        Details details{.title = caption(span)};
        if (span.detail != 0)
            details.facts.push_back(
                {"Caution", fmt::format("It {}, so its length is not known.", doubtOf(span))});
        return details;
    }

private:
    SharedData m_data;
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
std::map<MarkerData::Track, std::string> titlesOf(const Tracks& tracks)
{
    std::map<std::string, int> uses;
    for (const auto& [track, content] : tracks)
        ++uses[track.second];
    std::map<MarkerData::Track, std::string> titles;
    for (const auto& [track, content] : tracks)
        titles[track] =
            uses[track.second] == 1 ? track.second : fmt::format("{} ({})", track.second, raw(track.first));
    return titles;
}

std::string asyncLaneId(const std::string& title)
{
    return "markers/async/" + title;
}

std::vector<Lane> processLanes(const MarkerData& data, const std::shared_ptr<const SpanLegend>& legend)
{
    constexpr size_t kFewLanes = 16;
    std::vector<Lane> lanes;
    for (const auto& [track, title] : titlesOf(data.asynchronous))
        lanes.push_back({.id = asyncLaneId(title),
                         .title = title,
                         .group = kGroup,
                         .layers = layersOf(data.asynchronous.at(track), legend)});
    for (const auto& [track, title] : titlesOf(data.counters))
        lanes.push_back({.id = "markers/counter/" + title,
                         .title = title,
                         .group = kGroup,
                         .counters = {data.counters.at(track)}});
    for (Lane& lane : lanes)
        lane.shownAtFirst = lanes.size() <= kFewLanes;
    return lanes;
}

std::vector<Lane> threadLanes(const MarkerData& data, ThreadId thread,
                              const std::shared_ptr<const SpanLegend>& legend)
{
    SpanRows rows;
    if (const auto slices = data.slices.byThread.find(thread); slices != data.slices.byThread.end())
        rows = slices->second;
    if (const auto instants = data.instants.find(thread); instants != data.instants.end())
        rows.push_back(instants->second);
    if (rows.empty())
        return {};
    return {{.id = "markers", .title = "markers", .layers = layersOf(rows, legend)}};
}

std::vector<ThreadId> busiestThreads(const MarkerData& data)
{
    constexpr size_t kFewThreads = 4;
    std::vector<ThreadId> threads;
    threads.reserve(data.slices.byThread.size());
    for (const auto& [thread, rows] : data.slices.byThread)
        threads.push_back(thread);
    std::ranges::stable_sort(threads, std::greater(), [&](ThreadId thread) {
        return data.slices.byThread.at(thread).front()->size();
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

std::vector<Source> sourcesOf(const MarkerData& data)
{
    std::vector<Source> sources;
    for (const auto& [thread, rows] : data.slices.byThread) {
        for (int64_t depth = 0; const auto& row : rows)
            sources.push_back({"slice", row.get(), depth++, thread});
    }
    for (const auto& [thread, row] : data.instants)
        sources.push_back({"instant", row.get(), 0, thread});
    for (const auto& [track, title] : titlesOf(data.asynchronous)) {
        for (const auto& row : data.asynchronous.at(track))
            sources.push_back({"async", row.get(), 0, std::nullopt, track.first, asyncLaneId(title)});
    }
    return sources;
}

void listMarkers(const MarkerData& data, const ThreadTable& threads, const Scope& scope,
                 const TableSource::RowSink& sink)
{
    const std::vector<Source> sources = sourcesOf(data);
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
        sink({{nanos(span.start), nanos(span.duration), source->kind, data.slices.names[span.label],
               int64_t{raw(owner ? threads[*owner].pid : source->process)},
               owner ? Value(std::string(threads[*owner].nameAt(span.start))) : Value(), source->depth,
               doubtOf(span)},
              Place{.range = span.range(), .thread = source->thread, .lane = source->lane}});
    }
}

std::vector<std::string> warningsOf(const MarkerData& data)
{
    std::vector<std::string> warnings;
    if (data.endsWithoutBegin > 0)
        warnings.push_back(fmt::format("Markers: left out {} whose begin is not in the trace.",
                                       counted(data.endsWithoutBegin, "end")));
    if (data.neverEnded > 0)
        warnings.push_back(
            fmt::format("Markers: drew {} without an end up to where the thread or the trace ends.",
                        counted(data.neverEnded, "slice")));
    if (data.tooDeep > 0)
        warnings.push_back(fmt::format("Markers: left out {} that began while {} others were open.",
                                       counted(data.tooDeep, "slice"), MarkerWriter::kMostDepth));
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

Results present(const SharedData& data, const ThreadTable& threads)
{
    const std::shared_ptr<const SpanLegend> legend = std::make_shared<MarkerLegend>(data);
    Results results{.lanes = processLanes(*data, legend),
                    .threadLanes = [=](ThreadId thread) { return threadLanes(*data, thread, legend); },
                    .threadsShownAtFirst = busiestThreads(*data),
                    .warnings = warningsOf(*data),
                    .shared = std::shared_ptr<const MarkerSlices>(data, &data->slices)};
    if (!data->counters.empty())
        results.tables["counters"] = counterRows(results.lanes);
    if (!data->slices.names.empty())
        results.tables["markers"].rows = [data, &threads](const Scope& scope,
                                                          const TableSource::RowSink& sink) {
            listMarkers(*data, threads, scope, sink);
        };
    return results;
}

} // namespace tracefin::markers
