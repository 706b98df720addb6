// notes.cpp decodes the scheduler's events, the Tracker follows them, and lanes.cpp presents the result.

#include "model/document/document.h"
#include "plugins/sched/lanes.h"
#include "plugins/sched/tracker.h"

namespace tracefin {
namespace {

using namespace sched;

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
        return m_tracker.takeThreads();
    }

    Results finish(const Document& document) override
    {
        Results results = lanesOf(m_schedule, document);
        if (document.trace().has("sched_switch") && document.trace().cpus().empty())
            results.warnings.emplace_back(
                "The switches do not say on which CPU they happened, so no schedule can be drawn.");
        results.shared = m_schedule;
        return results;
    }

private:
    Tags m_tags;
    Decoder m_decoder;
    Tracker m_tracker;
    std::shared_ptr<const Schedule> m_schedule;
};

} // namespace

Plugin schedPlugin()
{
    return {.name = "sched",
            .description = "Who ran on each CPU, and the states of each task",
            .runsDuringLoad = true,
            .start = [](const Recording& recording) { return std::make_unique<SchedAnalysis>(recording); }};
}

} // namespace tracefin
