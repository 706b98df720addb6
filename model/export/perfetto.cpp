// Writes Perfetto's protobuf. The kernel's events go as they are, and any reader draws its slices from them.
// What has no such events behind it goes as track events.

#include "model/base/text.h"
#include "model/export/perfetto_packets.h"
#include "model/export/timeline.h"
#include "model/formats/common/track_event.h"

#include <fmt/core.h>

namespace tracefin::exporting {
namespace {

using namespace perfetto;

class TrackEventWriter final : public TimelineWriter {
public:
    TrackEventWriter(const Document& document, Packets& packets) : m_document(document), m_packets(packets) {}

    void openTrack(const TimelineTrack& track) override
    {
        const auto process =
            track.thread ? std::optional(track.thread->process.value_or(track.thread->pid)) : std::nullopt;
        if (process && m_processes.insert(*process).second)
            describeProcess(*process);
        describe(track.id, [&](Message& descriptor) {
            if (process)
                descriptor.add_uint64(TrackField::Parent, idOf(*process));
            if (!track.isThread)
                return addText(descriptor, TrackField::Name, track.name);
            Message thread(descriptor, TrackField::Thread);
            thread.add_int32(ThreadField::Pid, raw(*process));
            thread.add_int32(ThreadField::Tid, raw(track.thread->pid));
            addText(thread, ThreadField::Name, track.name);
        });
    }

    void addSlice(const TimelineTrack& track, const TimelineSlice& slice) override
    {
        endSlices(track.id, slice.range.start);
        addEvent(track.id, slice.range.start, slice.isInstant ? EventField::Instant : EventField::Begin,
                 [&](Message& event) {
                     addText(event, EventField::Name, slice.name);
                     if (!slice.category.empty())
                         addText(event, EventField::Category, slice.category);
                     for (const auto& [key, value] : slice.args) {
                         Message annotation(event, EventField::Annotation);
                         addText(annotation, AnnotationField::Name, key);
                         addText(annotation, AnnotationField::Json, value);
                     }
                     for (const uint64_t flow : slice.flowsOut)
                         event.add_fixed64(EventField::Flows, flow);
                     for (const uint64_t flow : slice.flowsIn)
                         event.add_fixed64(EventField::EndedFlows, flow);
                 });
        if (!slice.isInstant)
            m_ends[track.id].push_back(slice.range.end);
    }

    void closeTrack(const TimelineTrack& track) override { endSlices(track.id, kMaxTime); }

    void addCounter(uint64_t id, const CounterSeries& series, size_t first, size_t end) override
    {
        describe(id, [&](Message& descriptor) {
            addText(descriptor, TrackField::Name, series.name);
            Message counter(descriptor, TrackField::Counter);
            addText(counter, CounterField::UnitName, series.unit);
        });
        for (size_t index = first; index < end; ++index)
            addEvent(id, series.time(index), EventField::Counter,
                     [&](Message& event) { event.add_double(EventField::RealValue, series.value(index)); });
    }

private:
    static uint64_t idOf(Pid process) { return uint64_t{1} << 32 | static_cast<uint32_t>(process); }

    void describe(uint64_t id, const std::function<void(Message&)>& fill)
    {
        m_packets.add([&](Message& packet) {
            Message descriptor(packet, PacketField::TrackDescriptor);
            descriptor.add_uint64(TrackField::Uuid, id);
            fill(descriptor);
        });
    }

    void describeProcess(Pid pid)
    {
        describe(idOf(pid), [&](Message& descriptor) {
            Message process(descriptor, TrackField::Process);
            process.add_int32(ProcessField::Pid, raw(pid));
            addText(process, ProcessField::Name, m_document.taskName(pid, kMaxTime));
        });
    }

    template <typename Fill>
    void addEvent(uint64_t track, Timestamp time, EventField::Kind kind, const Fill& fill)
    {
        m_packets.add([&](Message& packet) {
            packet.add_int64(PacketField::Timestamp, nanos(time));
            Message event(packet, PacketField::TrackEvent);
            event.add_uint32(EventField::Type, kind);
            event.add_uint64(EventField::Track, track);
            fill(event);
        });
    }

    void endSlices(uint64_t track, Timestamp until)
    {
        for (std::vector<Timestamp>& ends = m_ends[track]; !ends.empty() && ends.back() <= until;
             ends.pop_back())
            addEvent(track, ends.back(), EventField::End, [](Message&) {});
    }

    const Document& m_document;
    Packets& m_packets;
    std::set<Pid> m_processes;
    /// By track, of the slices that are open.
    std::map<uint64_t, std::vector<Timestamp>> m_ends;
};

/// Readers decode `prev_state` by the release, and it is written as kernels from 5.0 on would.
void writeSystem(const Recording& recording, Packets& packets)
{
    const bool isCurrent = leadingInteger(recording.kernel) >= 5;
    packets.add([&](Message& packet) {
        Message system(packet, PacketField::SystemInfo);
        system.add_int32(SystemField::CpuCount, recording.cpuCount);
        Message uname(system, SystemField::Uname);
        addText(uname, SystemField::SystemName, "Linux");
        if (!recording.machine.empty())
            addText(uname, SystemField::Machine, recording.machine);
        addText(uname, SystemField::Release,
                isCurrent ? recording.kernel
                          : fmt::format("5.0.0 (task states only; recorded on {})",
                                        recording.kernel.empty() ? "an unknown kernel" : recording.kernel));
    });
}

void writeTasks(const Job& job, Packets& packets)
{
    for (const Pid pid : job.trace().pids()) {
        const auto& holders = job.document.threads().withPid(pid);
        if (pid == kIdlePid || holders.empty())
            continue;
        const Thread& thread = job.document.threads()[holders.back()];
        const std::string_view name = job.document.taskName(pid, kMaxTime);
        packets.add([&](Message& packet) {
            Message tree(packet, PacketField::ProcessTree);
            Message task(tree, TreeField::Thread);
            task.add_int32(TreeField::Pid, raw(pid));
            if (name != "<...>")
                addText(task, TreeField::ThreadName, name);
            if (thread.process)
                task.add_int32(TreeField::ThreadProcess, raw(*thread.process));
        });
    }
}

/// Such as uftrace's calls.
bool hasOtherEventsWithoutCpu(const Job& job)
{
    const Trace& trace = job.trace();
    return std::ranges::any_of(job.selectedStreams(false), [&](StreamId stream) {
        return trace.schema()[trace.streams()[slot(stream)].blocks.front().type(0)].system() !=
               trackevent::kSystem;
    });
}

} // namespace

void writePerfetto(Job& job)
{
    Packets packets(job);
    if (!job.trace().cpus().empty())
        writeSystem(job.trace().recording(), packets);
    writeTasks(job, packets);
    writeFtrace(job, packets);
    if (job.selectedStreams(false).empty())
        return;
    const bool wantsAll = hasOtherEventsWithoutCpu(job);
    TrackEventWriter writer(job.document, packets);
    writeTimeline(
        job,
        [&](const Lane& lane) {
            return lane.id.starts_with(trackevent::kLanePrefix) || (wantsAll && !lane.cpu);
        },
        writer);
}

} // namespace tracefin::exporting
