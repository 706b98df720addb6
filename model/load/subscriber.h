#pragma once

// A Subscriber hands one analysis the events that it asked for, in the order that it asked for.
//
// It assumes that each stream's chunks arrive in order, and that the loader says at each round up to what
// time all streams have been read. That time is the horizon.
//
// An analysis that treats each stream alone is called at once, on the core that decoded the chunk. For any
// other, events wait as notes in one queue for each stream; for a plain Analysis, a note just points to its
// event. Each round merges the notes that lie before the horizon, and delivers them.

#include "model/load/decoded_chunk.h"
#include "model/load/merge.h"

#include <deque>

namespace tracefin {

class Subscriber {
public:
    /// What one core needs to take notes for a subscriber.
    struct WorkerState {
        /// Made when first needed.
        std::unique_ptr<NoteTaker> taker;
        RawVector<const Event*> wanted;
        /// To each place in the buffer of events.
        RawVector<const Event*> all;
    };

    /// `index` is its place in DecodedChunk::noteBuffers.
    Subscriber(Analysis& analysis, const Recording& recording, size_t index);

    bool wants(TypeId type) const { return m_wanted[slot(type)] != 0; }
    bool wantsEvents() const { return m_wantsEvents; }
    /// Whether these events would give the analysis anything to do.
    bool hasUseFor(const std::map<TypeId, int64_t>& typeCounts) const;
    /// Nothing waits in it, however far one stream runs ahead of another.
    bool takesAllAtOnce() const { return feedsAtOnce() || !m_wantsEvents; }
    /// What the analysis threw, if it did. It gets no more events then. Ask after the last round.
    const std::optional<std::string>& failure() const { return m_failure; }

    /// Serves an analysis of Order::PerStream. Each stream's chunks in order, but several streams at
    /// once.
    void feedAtOnce(WorkerState& state, std::span<const Event> events, DecodedChunk& decoded);
    /// For any other. Thread-safe.
    void takeNotes(WorkerState& state, std::span<const Event> events, DecodedChunk& decoded);
    /// Starts a round in which to deliver the notes of the one before. No event earlier than `horizon` is
    /// still to come. Nothing is delivered until the trace's start is known.
    void beginRound(std::optional<Timestamp> traceStart, Timestamp horizon);
    /// The jobs of a round, which may run at once. Without cores to spare, the first does all the work.
    enum class Job : uint8_t {
        /// Hands the analysis the notes that are due.
        Deliver,
        /// Merges the notes that the next round will deliver.
        MergeAhead,
        /// Does the work that the analysis set aside in the last round.
        CatchUp,
    };
    static constexpr std::array kJobs{Job::Deliver, Job::MergeAhead, Job::CatchUp};
    void runJob(Job job, const Round& previous);
    /// It has merged notes that need another round.
    bool isBehind() const { return !m_ahead.notes.empty(); }

private:
    struct Waiting {
        std::shared_ptr<DecodedChunk> decoded;
        std::span<const Note> notes;
    };

    struct Merged {
        std::vector<Note> notes;
        /// What the notes may point into.
        std::vector<std::shared_ptr<DecodedChunk>> decodedChunks;
    };

    std::span<const Event* const> pick(WorkerState& state, std::span<const Event> events,
                                       const DecodedChunk& decoded) const;
    void writeNotes(WorkerState& state, std::span<const Event* const> events, DecodedChunk& decoded) const;
    /// A CPU that is in two streams has to be merged.
    bool feedsAtOnce() const { return m_isPerStream && !m_merges; }
    bool mayRepeat(StreamId stream) const { return m_dropsRepeats && m_recording.streams[slot(stream)].cpu; }

    /// Keeps what the plugin's `work` throws, and does nothing from then on. Thread-safe.
    void guarded(const auto& work);
    void dropRepeats(DecodedChunk& decoded);
    void enqueue(const Round& round);
    std::vector<NoteRun> takeDueRuns(std::vector<std::shared_ptr<DecodedChunk>>& spent);
    void deliver();
    void handOver(std::span<const Note> notes);

    // These are in subscriber_many_cores.cpp.
    bool mergesAhead() const { return m_merges && m_hasCoresToSpare; }
    void beginSpareJobs();
    void mergeAhead(const Round& previous);
    void catchUp();

    Analysis& m_analysis;
    NoteAnalysis* m_noteAnalysis;
    const Recording& m_recording;
    size_t m_index;
    std::vector<uint8_t> m_wanted;
    std::vector<TypeId> m_sideTypes;
    bool m_wantsEvents = false;
    bool m_isPerStream = false;
    bool m_merges = false;
    bool m_hasCoresToSpare = false;
    bool m_dropsRepeats = false;
    bool m_begun = false;
    std::optional<std::string> m_failure;
    std::unique_ptr<std::atomic<bool>> m_hasFailed = std::make_unique<std::atomic<bool>>();

    std::optional<Timestamp> m_traceStart;
    Timestamp m_horizon = kMinTime;
    Merged m_ahead;
    Merged m_due;
    /// Only the streams that have something waiting.
    std::map<StreamId, std::deque<Waiting>> m_queues;
    std::map<std::pair<std::optional<Cpu>, TypeId>, StreamId> m_suppliers;
    std::vector<const Event*> m_batch;
};

} // namespace tracefin
