// notes.cpp decodes the scheduler's events, the Tracker follows them, and lanes.cpp presents the result.

#include "model/document/document.h"
#include "model/formats/common/transcoded_recording.h"
#include "plugins/sched/lanes.h"
#include "plugins/sched/tracker.h"
#include "plugins/shared/cache_records.h"

namespace tracefin {
namespace sched {

void serialize(CacheArchive auto& archive, History& history)
{
    auto& [runs, waits, known, priorities, moves, futexWaits, parent, exit] = history;
    archive(runs, waits, plain(known), plain(priorities), plain(moves), plain(futexWaits), parent, exit);
}

void serialize(CacheArchive auto& archive, Schedule& schedule)
{
    auto& [arena, cpus, threads, range, hasWakeups, hasFutexCalls] = schedule;
    archive(arena, owned(cpus), threads, plain(range), hasWakeups, hasFutexCalls);
}

} // namespace sched

namespace {

using namespace sched;

/// The names that a recording keeps beside its events, as perf does.
void addRecordedNames(const Trace& trace, ThreadTable& threads)
{
    const auto* recording = dynamic_cast<const TranscodedRecording*>(&trace.recording());
    if (!recording)
        return;
    for (const Pid pid : trace.pids()) {
        const auto names = recording->taskNames.find(pid);
        if (names == recording->taskNames.end())
            continue;
        if (threads.withPid(pid).empty())
            threads.add({.pid = pid});
        for (const ThreadId id : threads.withPid(pid)) {
            const TimeRange tenure = threads.tenure(id);
            std::vector<Thread::Name> own;
            for (const Thread::Name& name : names->second) {
                if (name.since <= tenure.start)
                    own.clear();
                if (name.since < tenure.end)
                    own.push_back({own.empty() ? kMinTime : name.since, name.text});
            }
            if (!own.empty())
                threads[id].names = std::move(own);
        }
    }
}

Results presentSchedule(const std::shared_ptr<const Schedule>& schedule, const Document& document)
{
    Results results = lanesOf(schedule, document);
    if (document.trace().has("sched_switch") && document.trace().cpus().empty() &&
        schedule->threadsIn({}).empty())
        results.warnings.emplace_back(
            "The switches do not say on which CPU they happened, so no schedule can be drawn.");
    results.shared = schedule;
    return results;
}

using SavedSchedule = Saveable<Schedule, presentSchedule>;

class SchedAnalysis final : public NoteAnalysis {
public:
    explicit SchedAnalysis(const Recording& recording)
        : m_decoder(recording, m_tags), m_tracker(recording, m_tags)
    {
    }

    Subscription subscription() const override { return {m_decoder.types()}; }
    std::unique_ptr<NoteTaker> makeNoteTaker() override { return m_decoder.makeNoteTaker(); }
    void begin(Timestamp start) override { m_tracker.begin(start); }
    void follow(std::span<const Note> notes) override { m_tracker.follow(notes); }
    void setAside() override { m_tracker.setSpansAside(); }
    void catchUp() override { m_tracker.packSpans(); }

    std::optional<ThreadTable> takeThreads(const Trace& trace) override
    {
        m_schedule = m_tracker.finish(trace.range().end);
        ThreadTable threads = m_tracker.takeThreads();
        addRecordedNames(trace, threads);
        return threads;
    }

    Results finish(const Document& document) override
    {
        return SavedSchedule::resultsOf(m_schedule, document);
    }

private:
    Tags m_tags;
    Decoder m_decoder;
    Tracker m_tracker;
    std::shared_ptr<Schedule> m_schedule;
};

} // namespace

Plugin schedPlugin()
{
    return {.name = "sched",
            .description = "Who ran on each CPU, and the states of each task",
            .runsDuringLoad = true,
            .start = [](const Recording& recording) { return std::make_unique<SchedAnalysis>(recording); },
            .restore = SavedSchedule::restore};
}

} // namespace tracefin
