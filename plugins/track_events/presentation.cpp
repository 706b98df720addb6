#include "plugins/track_events/presentation.h"

#include "model/base/text.h"
#include "model/formats/common/track_event.h"
#include "model/results/counter_table.h"
#include "plugins/track_events/layout.h"
#include "plugins/track_events/legend.h"

#include <fmt/core.h>

namespace tracefin::trackevent {
namespace {

/// Pids differ between recordings, so a title names its process only where several use the name.
class Titles {
public:
    explicit Titles(const Document& document) : m_document(document) {}

    void add(const std::string& name, Pid process) { m_users[name].insert(process); }
    std::string titleOf(const std::string& name, Pid process) const
    {
        return m_users.at(name).size() == 1
                   ? name
                   : fmt::format("{} ({}-{})", name, m_document.taskName(process, kMaxTime), raw(process));
    }
    std::string newLaneId(std::string_view kind, const std::string& title)
    {
        const std::string id = fmt::format("{}{}/{}", kLanePrefix, kind, title);
        const int uses = ++m_uses[id];
        return uses == 1 ? id : fmt::format("{}/{}", id, uses);
    }

private:
    const Document& m_document;
    std::map<std::string, std::set<Pid>> m_users;
    std::map<std::string, int> m_uses;
};

std::vector<SpanLayer> layersOf(const std::shared_ptr<const TrackPlacement>& placement, uint32_t track,
                                const Trace& trace)
{
    const auto legend = legendOf(placement, track, trace);
    std::vector<SpanLayer> layers;
    for (const auto& row : placement->data->tracks[track].rows)
        layers.push_back({row, legend, static_cast<int>(layers.size())});
    return layers;
}

void showIfFew(std::vector<Lane>& lanes)
{
    constexpr size_t kFewLanes = 8;
    std::ranges::stable_sort(lanes, {}, &Lane::title);
    for (Lane& lane : lanes)
        lane.shownAtFirst = lanes.size() <= kFewLanes;
}

std::vector<Lane> namedLanes(const std::shared_ptr<TrackPlacement>& placement, const Document& document)
{
    const TrackData& data = *placement->data;
    Titles titles(document);
    for (const Track& track : data.tracks) {
        if (!track.isThread)
            titles.add(data.slices.names[track.name], track.pid);
    }
    std::vector<Lane> lanes;
    for (uint32_t index = 0; index < data.tracks.size(); ++index) {
        const Track& track = data.tracks[index];
        if (track.isThread)
            continue;
        const std::string title = titles.titleOf(data.slices.names[track.name], track.pid);
        placement->places[index].lane = titles.newLaneId("slices", title);
        lanes.push_back({.id = placement->places[index].lane,
                         .title = title,
                         .group = "Tracks",
                         .thread = placement->places[index].thread,
                         .layers = layersOf(placement, index, document.trace())});
    }
    showIfFew(lanes);
    return lanes;
}

std::vector<Lane> counterLanes(TrackData& data, const Document& document)
{
    Titles titles(document);
    for (const Counter& counter : data.counters)
        titles.add(counter.name, counter.process);
    std::vector<Lane> lanes;
    for (const Counter& counter : data.counters) {
        std::string& name = counter.series->name;
        name = titles.titleOf(counter.name, counter.process);
        lanes.push_back({.id = titles.newLaneId("counter", name),
                         .title = name,
                         .group = "Counters",
                         .counters = {counter.series}});
    }
    showIfFew(lanes);
    // A trace of nothing but counters should not open blank.
    constexpr size_t kShownAnyway = 8;
    const auto changes = [](const CounterSeries& series) {
        const auto extent = series.extent(0, series.size());
        return extent.low < extent.high;
    };
    const bool isBlank = data.tracks.empty() && document.trace().cpus().empty();
    for (size_t shown = 0; Lane & lane : lanes)
        lane.shownAtFirst |= isBlank && changes(*lane.counters.front()) && shown++ < kShownAnyway;
    return lanes;
}

/// Returns the track of each thread.
std::map<ThreadId, uint32_t> placeThreads(TrackData& data, TrackPlacement& placement,
                                          const ThreadTable& threads)
{
    std::map<ThreadId, uint32_t> tracks;
    for (uint32_t index = 0; index < data.tracks.size(); ++index) {
        const Track& track = data.tracks[index];
        if (!track.isThread && !track.isUnderThread)
            continue;
        const auto thread = threads.find(
            track.pid, track.rows.empty() ? kMaxTime : track.rows.front()->from(kMinTime)->start);
        placement.places[index].thread = thread;
        if (track.isThread && !track.rows.empty())
            tracks[*thread] = index;
        if (track.nestedRows > 0)
            data.slices.byThread[*thread].assign(
                track.rows.begin(), track.rows.begin() + static_cast<ptrdiff_t>(track.nestedRows));
    }
    return tracks;
}

std::vector<ThreadId> busiestThreads(const TrackData& data, const std::map<ThreadId, uint32_t>& tracks)
{
    constexpr size_t kFewThreads = 8;
    std::vector<ThreadId> threads;
    threads.reserve(tracks.size());
    for (const auto& [thread, track] : tracks)
        threads.push_back(thread);
    std::ranges::stable_sort(threads, std::greater(), [&](ThreadId thread) {
        return data.tracks[tracks.at(thread)].rows.front()->size();
    });
    threads.resize(std::min(threads.size(), kFewThreads));
    std::ranges::sort(threads);
    return threads;
}

void listFlows(const TrackPlacement& placement, const Scope& scope, const TableSource::RowSink& sink)
{
    const TrackData& data = *placement.data;
    std::vector<Flow> flows;
    std::ranges::copy_if(data.flowsOut, std::back_inserter(flows),
                         [&](const Flow& flow) { return scope.has(placement.placeOf(flow.from)); });
    std::ranges::stable_sort(flows, {}, [](const Flow& flow) { return flow.from.start; });
    for (const auto& [from, to, arrival] : flows) {
        sink({{nanos(from.start), nanos(arrival - from.start), data.slices.names[from.label],
               int64_t{raw(data.tracks[from.track].pid)}, data.slices.names[to.label],
               int64_t{raw(data.tracks[to.track].pid)}},
              placement.placeOf(from)});
    }
}

std::vector<std::string> warningsOf(const TrackData& data)
{
    std::vector<std::string> warnings;
    if (data.endsWithoutBegin > 0)
        warnings.push_back(fmt::format("Left out {} of a slice whose begin is not in the trace.",
                                       counted(data.endsWithoutBegin, "end")));
    if (data.neverEnded > 0)
        warnings.push_back(fmt::format("Drew {} without an end up to where the trace ends.",
                                       counted(data.neverEnded, "slice")));
    if (data.tooDeep > 0)
        warnings.push_back(fmt::format("Left out {} that began while over {} others of the track were open.",
                                       counted(data.tooDeep, "slice"), kMostRows));
    return warnings;
}

} // namespace

TableInfo flowsTable()
{
    return {"flows",
            "",
            "an arrow of Perfetto's or Chrome's, from the start of one slice to that of another",
            {{"ts_ns", "Time", Column::Time},
             {"duration_ns", "Duration", Column::Length},
             {"from_name", "From", Column::Text},
             {"from_pid", "From PID", Column::Id},
             {"to_name", "To", Column::Text},
             {"to_pid", "To PID", Column::Id}}};
}

Results present(const std::shared_ptr<TrackData>& data, const Document& document)
{
    if (data->tracks.empty() && data->counters.empty())
        return {.warnings = warningsOf(*data)};
    const auto placement =
        std::make_shared<TrackPlacement>(TrackPlacement{data, std::vector<Place>(data->tracks.size())});
    for (std::string name : data->slices.names) {
        std::erase_if(name, isDigit); // So that "Frame 12" and "Frame 13" look alike.
        placement->colours.push_back(static_cast<uint32_t>(mixed(0, name) >> 16));
    }
    const auto tracks = placeThreads(*data, *placement, document.threads());

    Results results{.lanes = counterLanes(*data, document),
                    .threadsShownAtFirst = busiestThreads(*data, tracks),
                    .warnings = warningsOf(*data),
                    .shared = std::shared_ptr<const TrackSlices>(data, &data->slices)};
    if (!data->counters.empty())
        results.tables["counters"] = counterRows(results.lanes);
    std::ranges::move(namedLanes(placement, document), std::back_inserter(results.lanes));
    if (!data->flowsOut.empty())
        results.tables["flows"].rows = [placement](const Scope& scope, const TableSource::RowSink& sink) {
            listFlows(*placement, scope, sink);
        };
    results.threadLanes = [placement, tracks,
                           &trace = document.trace()](ThreadId thread) -> std::vector<Lane> {
        if (!tracks.contains(thread))
            return {};
        return {{.id = std::string(kLanePrefix) + "slices",
                 .title = "slices",
                 .layers = layersOf(placement, tracks.at(thread), trace)}};
    };
    return results;
}

} // namespace tracefin::trackevent
