#pragma once

// A trace that is still being written: the one way from a live source to documents, for the window and
// `watch`.
//
// What arrives is cut into segments, which never change, and a Backlog holds those that fit. A snapshot is an
// ordinary Document of a run of segments. So the loader and every plugin work on it as on a file, and a saved
// snapshot gives the same answers again.
//
// Each step loads the newest segments only, a stretch of bounded weight that moves on with the present. That
// keeps the time from an event to its finding the same however long the trace has run. `whole` loads all that
// is held, for a paused view, for saving, and for the last step.

#include "model/live/backlog.h"
#include "model/live/finding_log.h"
#include "model/view/snapshot.h"

namespace tracefin::live {

class Source;

constexpr uint64_t kUsualMemory = 512 << 20;

struct Request {
    /// A file, a named pipe, or "-". With `recorder`, just what to call the trace.
    std::string path;
    /// The recorder's command line, without an output.
    std::vector<std::string> recorder;
    bool keepsTerminal = false;
    uint64_t memory = kUsualMemory;
    SymbolSources symbols;
};

struct Step {
    /// Unset if nothing has changed.
    std::optional<Snapshot> snapshot;
    /// The findings that are told for the first time, with the ids of that snapshot.
    std::vector<Finding> news;
    std::vector<std::string> repeats;
    std::vector<std::string> warnings;
    /// How long the source has sent nothing.
    Duration silence{};
    /// More has arrived than this step has taken.
    bool isBehind = false;
    bool isLast = false;
    /// With the last: what went wrong, with the source's name. What had arrived is in the snapshot.
    std::string failure;
};

class LiveTrace {
public:
    /// Starts to read. Throws a Failure that names the source.
    explicit LiveTrace(Request request);
    ~LiveTrace();

    /// Waits a moment, then takes what has arrived. One thread calls it until the last step. Throws
    /// Cancelled.
    Step advance(const SnapshotSettings& settings, Progress& progress);
    /// All that is held now. Any thread may call it. Throws Failure and Cancelled.
    Snapshot whole(const SnapshotSettings& settings, Progress& progress) const;
    /// Asks for the last step. Any thread may call it, and so may a signal's handler.
    void stop();

private:
    using Clock = std::chrono::steady_clock;

    /// What one snapshot is made of.
    struct Contents {
        Segments segments;
        Decoder::Opener open;
        std::vector<FindingLog::Entry> findings;
        TimeRange held;
        Timestamp settled;
        bool isWhole = false;
    };

    /// Returns whether there are new segments.
    bool receive(Step& step, Progress& progress);
    void decode(std::string_view bytes, bool followsLoss, Progress& progress);
    void judge(const Snapshot& snapshot, bool isQuiet, Step& step);
    /// Call it with the lock held.
    Contents contentsOf(Segments segments) const;
    Snapshot load(const Contents& contents, const SnapshotSettings& settings, Progress& progress) const;

    Request m_request;
    std::unique_ptr<Source> m_source;
    std::unique_ptr<Decoder> m_decoder;
    /// The first bytes, until they tell which decoder to use.
    std::string m_start;
    /// What is there already gets a moment to arrive, so that the first step judges it as a whole.
    Clock::time_point m_due = Clock::now() + 100ms;
    Clock::time_point m_lastHeard = Clock::now();
    Clock::time_point m_lastAdvanced;
    std::optional<Clock::time_point> m_lastHeldBack;
    /// The last snapshot, while its end has not been judged.
    std::optional<Snapshot> m_unsettled;
    bool m_hasToldOfShortView = false;

    /// `advance` changes these under the lock, and `whole` reads them.
    mutable std::mutex m_mutex;
    Backlog m_backlog;
    FindingLog m_log;
    /// Incidents that end before this have been judged.
    Timestamp m_settled = kMinTime;
    Decoder::Opener m_open;
    std::optional<Timestamp> m_traceStart;
};

/// Writes a snapshot as a trace.dat, and returns what that could not hold. Throws Failure and Cancelled.
std::vector<std::string> save(Document& snapshot, const std::string& path, Progress& progress);

} // namespace tracefin::live
