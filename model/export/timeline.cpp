#include "model/export/timeline.h"

#include "model/formats/common/track_event.h"
#include "model/query/slices.h"

#include <fmt/core.h>

namespace tracefin::exporting {
namespace {

uint64_t idOf(const Link& link)
{
    uint64_t id = 0;
    for (const Place* place : {&link.from, &link.to})
        id = trackevent::mixed(id,
                               fmt::format("{} {} {} {}", nanos(place->range.start), nanos(place->range.end),
                                           place->thread ? raw(*place->thread) : 0, place->lane));
    return id;
}

void addAttributes(const Lane& lane, const Slice& slice, TimelineSlice& into)
{
    SpanAttributes attributes = slice.layer->legend->attributes(slice.span);
    into.category = std::move(attributes.category);
    into.args = std::move(attributes.arguments);
    for (const Link& link : attributes.flows)
        (link.from.range == into.range && link.from.thread == lane.thread ? into.flowsOut : into.flowsIn)
            .push_back(idOf(link));
}

class LaneWriter {
public:
    LaneWriter(Job& job, TimelineWriter& writer) : m_job(job), m_writer(writer) {}

    void write(const Lane& lane)
    {
        const TimeRange range = m_job.scope.range;
        forEachSlice(lane, range, [&](const Slice& slice) {
            if (!range.contains(slice.span.start))
                return;
            TimelineSlice made{slice.span.range(),
                               slice.span.duration == 0ns && slice.layer == &lane.layers.back(),
                               slice.name()};
            addAttributes(lane, slice, made);
            m_writer.addSlice(trackFor(lane, made.range), made);
        });
        for (const Nest& nest : std::exchange(m_nests, {}))
            m_writer.closeTrack(nest.track);
        for (const auto& series : lane.counters) {
            if (const size_t first = series->countBefore(range.start), end = series->countBefore(range.end);
                first < end)
                m_writer.addCounter(++m_lastId, *series, first, end);
        }
    }

private:
    struct Nest {
        TimelineTrack track;
        /// Of the slices that are open.
        std::vector<Timestamp> ends;
    };

    /// The first of the lane's tracks on which the slice nests.
    const TimelineTrack& trackFor(const Lane& lane, TimeRange slice)
    {
        for (size_t index = 0;; ++index) {
            if (index == m_nests.size())
                openTrack(lane);
            std::vector<Timestamp>& ends = m_nests[index].ends;
            while (!ends.empty() && ends.back() <= slice.start)
                ends.pop_back();
            if (ends.empty() || slice.end <= ends.back()) {
                ends.push_back(slice.end);
                return m_nests[index].track;
            }
        }
    }

    void openTrack(const Lane& lane)
    {
        TimelineTrack track{++m_lastId, lane.title};
        if (lane.thread && lane.group.empty()) {
            track.thread = &m_job.document.threads()[*lane.thread];
            track.isThread = !track.thread->idleOf && m_pids.insert(track.thread->pid).second;
            track.name =
                track.isThread ? std::string(track.thread->name()) : track.thread->label() + ' ' + lane.title;
        } else if (lane.cpu && !isCpuLane(lane)) {
            track.name = fmt::format("CPU {} {}", raw(*lane.cpu), lane.title);
        }
        m_writer.openTrack(track);
        m_nests.push_back({std::move(track)});
    }

    Job& m_job;
    TimelineWriter& m_writer;
    uint64_t m_lastId = 0;
    std::set<Pid> m_pids;
    std::vector<Nest> m_nests;
};

} // namespace

void writeTimeline(Job& job, const std::function<bool(const Lane&)>& wants, TimelineWriter& writer)
{
    job.document.analyse(job.progress);
    const std::vector<Lane> lanes = lanesIn(job.document, job.scope);
    LaneWriter laneWriter(job, writer);
    for (size_t index = 0; index < lanes.size(); ++index) {
        job.progress.report(index, lanes.size());
        if (wants(lanes[index]))
            laneWriter.write(lanes[index]);
    }
}

} // namespace tracefin::exporting
