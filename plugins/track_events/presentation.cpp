#include "plugins/track_events/presentation.h"

#include "model/base/text.h"
#include "model/plugin/counter_table.h"
#include "model/trackevent/track_event.h"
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
                   : fmt::format("{} ({}-{})", name, m_document.taskName(process, kDusk), raw(process));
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

std::vector<SpanLayer> layersOf(const std::shared_ptr<const Atlas>& atlas, uint32_t track, const Trace& trace)
{
    const auto legend = legendOf(atlas, track, trace);
    std::vector<SpanLayer> layers;
    for (const auto& row : atlas->book->tracks[track].rows)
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

std::vector<Lane> namedLanes(const std::shared_ptr<Atlas>& atlas, const Document& document)
{
    const TrackBook& book = *atlas->book;
    Titles titles(document);
    for (const Track& track : book.tracks) {
        if (!track.isThread)
            titles.add(book.slices.names[track.name], track.pid);
    }
    std::vector<Lane> lanes;
    for (uint32_t index = 0; index < book.tracks.size(); ++index) {
        const Track& track = book.tracks[index];
        if (track.isThread)
            continue;
        const std::string title = titles.titleOf(book.slices.names[track.name], track.pid);
        atlas->places[index].lane = titles.newLaneId("slices", title);
        lanes.push_back({.id = atlas->places[index].lane,
                         .title = title,
                         .group = "Tracks",
                         .layers = layersOf(atlas, index, document.trace())});
    }
    showIfFew(lanes);
    return lanes;
}

std::vector<Lane> counterLanes(TrackBook& book, const Document& document)
{
    Titles titles(document);
    for (const Counter& counter : book.counters)
        titles.add(counter.series->name, counter.process);
    std::vector<Lane> lanes;
    for (const Counter& counter : book.counters) {
        std::string& name = counter.series->name;
        name = titles.titleOf(name, counter.process);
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
    const bool isBlank = book.tracks.empty() && document.trace().cpus().empty();
    for (size_t shown = 0; Lane & lane : lanes)
        lane.shownAtFirst |= isBlank && changes(*lane.counters.front()) && shown++ < kShownAnyway;
    return lanes;
}

/// Returns the track of each thread.
std::map<ThreadId, uint32_t> placeThreads(TrackBook& book, Atlas& atlas, const ThreadTable& threads)
{
    std::map<ThreadId, uint32_t> tracks;
    for (uint32_t index = 0; index < book.tracks.size(); ++index) {
        const Track& track = book.tracks[index];
        if (!track.isThread)
            continue;
        const auto thread =
            threads.find(track.pid, track.rows.empty() ? kDusk : track.rows.front()->from(kDawn)->start);
        atlas.places[index].thread = thread;
        if (!track.rows.empty())
            tracks[*thread] = index;
        if (track.nestedRows > 0)
            book.slices.byThread[*thread].assign(
                track.rows.begin(), track.rows.begin() + static_cast<ptrdiff_t>(track.nestedRows));
    }
    return tracks;
}

std::vector<ThreadId> busiestThreads(const TrackBook& book, const std::map<ThreadId, uint32_t>& tracks)
{
    constexpr size_t kFewThreads = 8;
    std::vector<ThreadId> threads;
    threads.reserve(tracks.size());
    for (const auto& [thread, track] : tracks)
        threads.push_back(thread);
    std::ranges::stable_sort(threads, std::greater(), [&](ThreadId thread) {
        return book.tracks[tracks.at(thread)].rows.front()->size();
    });
    threads.resize(std::min(threads.size(), kFewThreads));
    std::ranges::sort(threads);
    return threads;
}

void listFlows(const Atlas& atlas, const Scope& scope, const TableSource::RowSink& sink)
{
    const TrackBook& book = *atlas.book;
    std::vector<Flow> flows;
    std::ranges::copy_if(book.flowsOut, std::back_inserter(flows),
                         [&](const Flow& flow) { return scope.has(atlas.placeOf(flow.from)); });
    std::ranges::stable_sort(flows, {}, [](const Flow& flow) { return flow.from.start; });
    for (const auto& [from, to] : flows) {
        sink({{nanos(from.start), nanos(to.start - from.start), book.slices.names[from.label],
               int64_t{raw(book.tracks[from.track].pid)}, book.slices.names[to.label],
               int64_t{raw(book.tracks[to.track].pid)}},
              atlas.placeOf(from)});
    }
}

std::vector<std::string> warningsOf(const TrackBook& book)
{
    std::vector<std::string> warnings;
    if (book.endsWithoutBegin > 0)
        warnings.push_back(fmt::format("Left out {} of a slice whose begin is not in the trace.",
                                       counted(book.endsWithoutBegin, "end")));
    if (book.neverEnded > 0)
        warnings.push_back(fmt::format("Drew {} without an end up to where the trace ends.",
                                       counted(book.neverEnded, "slice")));
    if (book.tooDeep > 0)
        warnings.push_back(fmt::format("Left out {} that began while over {} others of the track were open.",
                                       counted(book.tooDeep, "slice"), kMostRows));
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

Results present(const std::shared_ptr<TrackBook>& book, const Document& document)
{
    if (book->tracks.empty() && book->counters.empty())
        return {.warnings = warningsOf(*book)};
    const auto atlas = std::make_shared<Atlas>(Atlas{book, std::vector<Place>(book->tracks.size())});
    for (std::string name : book->slices.names) {
        std::erase_if(name, isDigit); // So that "Frame 12" and "Frame 13" look alike.
        atlas->colours.push_back(static_cast<uint32_t>(mixed(0, name) >> 16));
    }
    const auto tracks = placeThreads(*book, *atlas, document.threads());

    Results results{.lanes = counterLanes(*book, document),
                    .threadsShownAtFirst = busiestThreads(*book, tracks),
                    .warnings = warningsOf(*book),
                    .shared = std::shared_ptr<const TrackSlices>(book, &book->slices)};
    if (!book->counters.empty())
        results.tables["counters"] = counterRows(results.lanes);
    std::ranges::move(namedLanes(atlas, document), std::back_inserter(results.lanes));
    if (!book->flowsOut.empty())
        results.tables["flows"].rows = [atlas](const Scope& scope, const TableSource::RowSink& sink) {
            listFlows(*atlas, scope, sink);
        };
    results.threadLanes = [atlas, tracks, &trace = document.trace()](ThreadId thread) -> std::vector<Lane> {
        if (!tracks.contains(thread))
            return {};
        return {{.id = std::string(kLanePrefix) + "slices",
                 .title = "slices",
                 .layers = layersOf(atlas, tracks.at(thread), trace)}};
    };
    return results;
}

} // namespace tracefin::trackevent
