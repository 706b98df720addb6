#pragma once

#include "model/load/merge.h"
#include "model/load/parcel.h"

#include <deque>

namespace tracefin {

/// Hands one analysis its events, in the order that it asked for.
/// Those that have to wait travel as notes, which for a plain analysis just point to their events.
class Feeder {
public:
    /// What one core needs to take notes for a feeder.
    struct Scribe {
        /// Made when first needed.
        std::unique_ptr<NoteTaker> taker;
        RawVector<const Event*> wanted;
        /// To each place in the buffer of events.
        RawVector<const Event*> all;
    };

    /// `lane` is its index in Parcel::pads.
    Feeder(Analysis& analysis, const Recording& recording, size_t lane);

    bool wants(TypeId type) const { return m_wanted[slot(type)] != 0; }
    /// Whether these events would give the analysis anything to do.
    bool hasUseFor(const std::map<TypeId, int64_t>& typeCounts) const;
    /// Nothing waits in it, however far one stream runs ahead of another.
    bool takesAllAtOnce() const { return feedsAtOnce() || !m_wantsEvents; }
    /// What the analysis threw, if it did. It gets no more events then. Ask after the last round.
    const std::optional<std::string>& failure() const { return m_failure; }

    /// For an analysis that follows streams apart. Each stream's parcels in order, but several streams at
    /// once.
    void feedAtOnce(Scribe& scribe, std::span<const Event> events, Parcel& parcel);
    /// For any other. Thread-safe.
    void takeNotes(Scribe& scribe, std::span<const Event> events, Parcel& parcel);
    /// Starts a round in which to deliver the notes of the one before. No event earlier than `horizon` is
    /// still to come. Nothing is delivered until the trace's start is known.
    void beginRound(std::optional<Timestamp> traceStart, Timestamp horizon);
    /// The jobs of a round, which may run at once. With cores to spare, one merges what the next round will
    /// deliver, and one does what the analysis has set aside in the last; only the delivery itself is serial.
    static constexpr size_t kJobs = 3;
    void runJob(size_t job, const Round& previous);
    /// It has merged notes that need another round.
    bool isBehind() const { return !m_ahead.notes.empty(); }

private:
    struct Waiting {
        std::shared_ptr<Parcel> parcel;
        std::span<const Note> notes;
    };

    struct Merged {
        std::vector<Note> notes;
        /// What the notes may point into.
        std::vector<std::shared_ptr<Parcel>> parcels;
    };

    std::span<const Event* const> pick(Scribe& scribe, std::span<const Event> events,
                                       const Parcel& parcel) const;
    void dictate(Scribe& scribe, std::span<const Event* const> events, Parcel& parcel) const;
    /// A CPU that is in two streams has to be merged.
    bool feedsAtOnce() const { return m_isApart && !m_merges; }
    bool mayRepeat(StreamId stream) const { return m_dropsRepeats && m_recording.streams[slot(stream)].cpu; }

    /// Keeps what the plugin's `work` throws, and does nothing from then on. Thread-safe.
    void guarded(const auto& work);
    void dropRepeats(Parcel& parcel);
    void enqueue(const Round& round);
    std::vector<NoteRun> takeDueRuns(std::vector<std::shared_ptr<Parcel>>& spent);
    void deliver();
    void mergeAhead();
    void handOver(std::span<const Note> notes);

    Analysis& m_analysis;
    NoteAnalysis* m_noteAnalysis;
    const Recording& m_recording;
    size_t m_lane;
    std::vector<uint8_t> m_wanted;
    std::vector<TypeId> m_sideTypes;
    bool m_wantsEvents = false;
    bool m_isApart = false;
    bool m_merges = false;
    bool m_hasCoresToSpare = false;
    bool m_dropsRepeats = false;
    bool m_begun = false;
    std::optional<std::string> m_failure;
    std::unique_ptr<std::atomic<bool>> m_hasFailed = std::make_unique<std::atomic<bool>>();

    std::optional<Timestamp> m_traceStart;
    Timestamp m_horizon;
    Merged m_ahead;
    Merged m_due;
    /// Only the streams that have something waiting.
    std::map<StreamId, std::deque<Waiting>> m_queues;
    std::map<std::pair<std::optional<Cpu>, TypeId>, StreamId> m_suppliers;
    std::vector<const Event*> m_batch;
};

} // namespace tracefin
