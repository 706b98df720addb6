// Amdahl's share, from a load on one thread: all that lies outside parallelFor, and the slowest analysis,
// which takes its notes in order. The other analyses, the merge and the packing of spans run beside that one.

#include "model/base/parallel.h"
#include "model/document/document.h"
#include "model/formats/format.h"
#include "model/plugin/notes.h"
#include "plugins/plugins.h"
#include "tests/bench/bench.h"

#include <fmt/core.h>

namespace tracefin::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Work = std::function<void(size_t)>;

std::optional<Duration> inParallel;

Duration timeOf(const std::function<void()>& work)
{
    const auto start = Clock::now();
    work();
    return Clock::now() - start;
}

class TimedAnalysis final : public NoteAnalysis {
public:
    TimedAnalysis(std::unique_ptr<Analysis> inner, Duration& spent)
        : m_owned(std::move(inner)), m_inner(dynamic_cast<NoteAnalysis&>(*m_owned)), m_spent(spent)
    {
    }

    Subscription subscription() const override { return m_inner.subscription(); }
    void begin(Timestamp start) override { m_inner.begin(start); }
    std::unique_ptr<NoteTaker> makeNoteTaker() override { return m_inner.makeNoteTaker(); }
    void follow(std::span<const Note> notes) override
    {
        // As with cores to spare.
        m_inner.setAside();
        m_inner.catchUp();
        m_spent += timeOf([&] { m_inner.follow(notes); });
    }

    std::optional<ThreadTable> takeThreads(const Trace& trace) override { return m_inner.takeThreads(trace); }
    Results finish(const Document& document) override { return m_inner.finish(document); }

private:
    std::unique_ptr<Analysis> m_owned;
    NoteAnalysis& m_inner;
    Duration& m_spent;
};

} // namespace

// The linker sends every call of parallelFor here; see CMakeLists.txt.
void realParallelFor(size_t count, const Work& work) asm("__real_" PARALLEL_FOR);
void timedParallelFor(size_t count, const Work& work) asm("__wrap_" PARALLEL_FOR);

void timedParallelFor(size_t count, const Work& work)
{
    if (!inParallel)
        return realParallelFor(count, work);
    const Duration before = *inParallel;
    inParallel = before + timeOf([&] { realParallelFor(count, work); });
}

int measureSerialShare(const std::string& path)
{
    setThreadCount(1);
    std::vector<Plugin> plugins = builtInPlugins();
    std::vector<Duration> spent(plugins.size());
    for (size_t index = 0; index < plugins.size(); ++index) {
        if (plugins[index].runsDuringLoad) {
            plugins[index].start = [start = plugins[index].start,
                                    &own = spent[index]](const Recording& recording) {
                auto analysis = start(recording);
                if (analysis->subscription().order != Subscription::Order::PerStream)
                    analysis = std::make_unique<TimedAnalysis>(std::move(analysis), own);
                return analysis;
            };
        }
    }
    inParallel = 0ns;
    std::optional<Document> document;
    const Duration whole = timeOf([&] {
        Progress progress;
        document.emplace(path, openRecording(path, progress), plugins, progress);
    });
    fmt::print("outside {:.1f}\nanalysis {:.1f}\n", 100 * share(whole - *inParallel, whole),
               100 * share(std::ranges::max(spent), whole));
    return 0;
}

} // namespace tracefin::bench
