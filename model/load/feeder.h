#pragma once

#include "model/load/parcel.h"
#include "model/load/type_groups.h"

#include <deque>

namespace tracefin {

/// Hands one analysis its events, in the order that it asked for.
/// They travel as notes; those for a plain analysis just point to their events.
class Feeder {
public:
    /// What one core needs to take notes for a feeder.
    struct Scribe {
        std::unique_ptr<NoteTaker> taker;
        std::vector<uint32_t> ranks;
    };

    /// `lane` is its index in Parcel::pads.
    Feeder(Analysis& analysis, const Recording& recording, size_t lane);

    bool wants(TypeId type) const { return m_wanted[slot(type)] != 0; }
    /// What the analysis threw, if it did. It gets no more events then.
    const std::optional<std::string>& failure() const { return m_failure; }

    /// Thread-safe.
    Scribe makeScribe() const;
    /// Thread-safe. Returns whether the notes point into the chunk.
    bool takeNotes(Scribe& scribe, std::span<const Event> events, const TypeGroups& groups,
                   Parcel& parcel) const;
    /// Takes the next parcel of its stream.
    void enqueue(const std::shared_ptr<Parcel>& parcel);
    /// Delivers what is queued. No event earlier than `horizon` is still to come.
    void deliver(Timestamp traceStart, Timestamp horizon);

private:
    struct Waiting {
        std::shared_ptr<Parcel> parcel;
        std::span<const Note> notes;
    };

    bool mayRepeat(StreamId stream) const { return m_dropsRepeats && m_recording.streams[slot(stream)].cpu; }
    void insertGaps(Parcel& parcel) const;
    void dropRepeats(Parcel& parcel);
    void deliverBefore(Timestamp horizon);
    void handOver(std::span<const Note> notes);

    Analysis& m_analysis;
    NoteAnalysis* m_noteAnalysis;
    const Recording& m_recording;
    size_t m_lane;
    std::vector<uint8_t> m_wanted;
    bool m_merges = false;
    bool m_dropsRepeats = false;
    bool m_begun = false;
    std::optional<std::string> m_failure;

    /// Only the streams that have something waiting.
    std::map<StreamId, std::deque<Waiting>> m_queues;
    std::map<std::pair<std::optional<Cpu>, TypeId>, StreamId> m_suppliers;
    std::vector<const Event*> m_batch;
};

} // namespace tracefin
