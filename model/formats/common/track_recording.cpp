#include "model/formats/common/track_recording.h"

#include "model/base/text.h"
#include "model/store/cache_file.h"

#include <set>

namespace tracefin::trackevent {
namespace {

/// No kernel hands out a pid as high as this.
constexpr int32_t kFirstSparePid = 5'000'001;

/// Comes after any other stream without a CPU.
const StreamName kTrackStream{.thread = INT64_MAX};

} // namespace

void TrackRecording::read(StreamId stream, size_t index, Chunk& into) const
{
    TranscodedRecording::read(stream, index, into);
    if (stream != m_stream)
        return;
    for (Event& event : into.events)
        event.pid = m_pids[slot(event.pid)];
}

void TrackRecording::save(CacheWriter& writer) const
{
    TranscodedRecording::save(writer);
    writer(m_pids, m_stream);
}

void TrackRecording::load(const Input& input)
{
    TranscodedRecording::load(input);
    (*input.stored)(m_pids, m_stream);
}

Pid TrackRecording::ticketOf(Owner owner)
{
    const std::scoped_lock lock(m_mutex);
    return m_tickets.try_emplace(owner, static_cast<Pid>(m_tickets.size())).first->second;
}

void TrackRecording::nameThread(Owner owner, std::string_view name)
{
    if (!name.empty())
        m_threadNames[owner] = name;
}

void TrackRecording::nameProcess(int64_t process, std::string_view name)
{
    if (!name.empty())
        m_processNames[process] = name;
}

void TrackRecording::numberThreads()
{
    if (m_tickets.empty())
        return;
    m_stream = static_cast<StreamId>(streams.size() - 1);
    // A process is known by its main thread, whether that has events or not.
    for (const auto& [owner, ticket] : std::map(m_tickets))
        ticketOf({owner.process, owner.process});

    std::map<Owner, Pid> pids;
    std::set<int64_t> taken;
    if (streams.front().cpu)
        taken.insert(raw(kIdlePid));
    for (const bool isMain : {true, false}) {
        for (const auto& [owner, ticket] : m_tickets) {
            const bool fits = owner.thread >= 0 && owner.thread <= INT32_MAX;
            if (isMain == (owner.thread == owner.process) && fits &&
                (taken.insert(owner.thread).second || owner == Owner()))
                pids[owner] = static_cast<Pid>(owner.thread);
        }
    }

    m_pids.resize(m_tickets.size());
    int32_t spare = kFirstSparePid;
    for (const auto& [owner, ticket] : m_tickets) {
        for (; !pids.contains(owner); ++spare) {
            if (!taken.contains(spare))
                pids[owner] = Pid{spare};
        }
        m_pids[slot(ticket)] = pids[owner];
    }
    for (const auto& [owner, pid] : pids) {
        if (pid == kIdlePid && streams.front().cpu)
            continue;
        RecordedTask& task = tasks[pid];
        task.process = pids[{owner.process, owner.process}];
        if (m_threadNames.contains(owner))
            task.name = m_threadNames[owner];
        else if (task.name.empty())
            task.name = m_processNames.contains(owner.process) ? m_processNames[owner.process] : "unnamed";
    }
    if (spare > kFirstSparePid)
        facts.push_back({"Renumbered", counted(spare - kFirstSparePid, "thread") +
                                           " without a pid of their own, from " +
                                           std::to_string(kFirstSparePid)});
}

Pid TrackWriter::ticketOf(Owner owner)
{
    const auto found = m_tickets.find(owner);
    return found != m_tickets.end() ? found->second : m_tickets[owner] = m_recording.ticketOf(owner);
}

void TrackWriter::write(const TrackEvent& event)
{
    if (!m_stream) [[unlikely]]
        m_stream = m_out.stream(kTrackStream);
    std::optional<TypeKey>& type = m_types[slot(event.phase)];
    if (!type) [[unlikely]]
        type = m_out.type(kSystem, kTypeNames[slot(event.phase)]);

    m_out.begin(*m_stream, *type, event.time, ticketOf(event.owner));
    if (!event.name.empty())
        m_out.putText("name", event.name);
    if (event.duration)
        m_out.putSigned("duration_ns", nanos(*event.duration));
    if (event.value)
        m_out.putReal("value", *event.value);
    putDetails(event);
}

void TrackWriter::putDetails(const TrackEvent& event)
{
    const auto putText = [&](std::string_view field, std::string_view text) {
        if (!text.empty())
            m_out.putText(field, text);
    };
    putText("unit", event.unit);
    putText("category", event.category);
    putText("track", event.track);
    if (event.trackIsOfThread)
        m_out.putSigned("of_thread", 1);
    if (event.id)
        m_out.putAddress("id", *event.id);
    putText("series", event.series);
    if (!event.flows.empty())
        m_out.putWords("flows", event.flows);
    if (!event.endedFlows.empty())
        m_out.putWords("ended_flows", event.endedFlows);
    if (event.bindsToNext)
        m_out.putSigned("binds_to_next", 1);
    if (event.phase == Phase::Other && event.letter)
        m_out.putText("phase", {&event.letter, 1});
    putText("args", event.args);
}

} // namespace tracefin::trackevent
