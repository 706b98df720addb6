#pragma once

#include "model/formats/common/event_writer.h"
#include "model/formats/common/track_event.h"
#include "model/formats/common/transcoded_recording.h"

namespace tracefin::trackevent {

/// Track events share one stream, so that those of equal time keep the order of the file.
/// Which pid a thread gets is known only once all have been seen. So events are written with a ticket, which
/// `read` exchanges.
class TrackRecording final : public TranscodedRecording {
public:
    void read(StreamId stream, size_t index, Chunk& into) const override;

    /// Thread-safe.
    Pid ticketOf(Owner owner);
    void nameThread(Owner owner, std::string_view name);
    void nameProcess(int64_t process, std::string_view name);
    /// Call it once the transcoder has finished. A thread keeps its number if that is free and fits.
    void numberThreads();

    void save(CacheWriter& writer) const;
    void load(const Input& input);

private:
    std::mutex m_mutex;
    std::map<Owner, Pid> m_tickets;
    std::map<Owner, std::string> m_threadNames;
    std::map<int64_t, std::string> m_processNames;
    /// By ticket.
    std::vector<Pid> m_pids;
    std::optional<StreamId> m_stream;
};

/// Writes the track events of one piece.
class TrackWriter {
public:
    TrackWriter(TrackRecording& recording, EventWriter& out) : m_recording(recording), m_out(out) {}

    void write(const TrackEvent& event);

private:
    Pid ticketOf(Owner owner);
    void putDetails(const TrackEvent& event);

    TrackRecording& m_recording;
    EventWriter& m_out;
    std::optional<StreamKey> m_stream;
    std::array<std::optional<TypeKey>, kTypeNames.size()> m_types;
    std::map<Owner, Pid> m_tickets;
};

} // namespace tracefin::trackevent
