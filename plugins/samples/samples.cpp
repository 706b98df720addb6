// Draws a profile's samples in their tasks' colours, where no switches tell who ran.

#include "plugins/shared/samples.h"
#include "model/base/statistics.h"
#include "plugins/shared/task_labels.h"

namespace tracefin {
namespace {

class SampleLegend final : public SpanLegend {
public:
    explicit SampleLegend(const ThreadTable& threads) : m_threads(threads) {}

    Look look(uint32_t label) const override { return {Ink::Task, label}; }
    std::string caption(const Span& span) const override
    {
        return m_threads[ThreadId{span.label}].label(span.end());
    }
    Details details(const Span& span) const override
    {
        return {caption(span) + ": sampled",
                {{"Samples", std::to_string(span.detail)},
                 {"Caution", "other tasks may have run between the samples"}}};
    }

private:
    const ThreadTable& m_threads;
};

/// The samples of one lane.
using Moments = std::vector<std::pair<Timestamp, ThreadId>>;

/// A sample stands for the time since the one before, up to a little more than is usual in its lane. Those of
/// one task that so touch become one span.
SpanList spansOf(Moments moments, const ThreadTable& threads, Timestamp start, Arena& arena)
{
    std::ranges::stable_sort(moments, {}, &Moments::value_type::first);
    std::vector<Duration> intervals;
    for (size_t index = 1; index < moments.size(); ++index)
        intervals.push_back(moments[index].first - moments[index - 1].first);
    const Duration usual = intervals.size() < 2 ? 0ns : percentile(intervals, 50);

    SpanList spans;
    Span open{start};
    const auto close = [&] {
        if (open.detail > 0 && threads[ThreadId{open.label}].pid != kIdlePid)
            spans.append(arena, open);
    };
    for (const auto& [time, thread] : moments) {
        const bool touches = time - open.end() <= usual + usual / 2;
        if (!touches || open.detail == 0 || open.label != raw(thread)) {
            close();
            open = {touches ? open.end() : time - usual, 0ns, raw(thread)};
        }
        open.duration = time - open.start;
        ++open.detail;
    }
    close();
    spans.seal(arena);
    return spans;
}

struct SampleSpans {
    Arena arena;
    std::map<Cpu, SpanList> byCpu;
    std::map<ThreadId, SpanList> byThread;
};

class SampleAnalysis final : public Analysis {
public:
    Results finish(const Document& document) override
    {
        const sched::TaskLabels labels(document);
        std::map<Cpu, Moments> byCpu;
        std::map<ThreadId, Moments> byThread;
        forEachSample(document, {}, [&](Timestamp time, ThreadId thread, std::optional<Cpu> cpu) {
            if (cpu && !labels.schedule().of(*cpu))
                byCpu[*cpu].emplace_back(time, thread);
            if (labels.schedule().of(thread).runs.empty())
                byThread[thread].emplace_back(time, thread);
        });

        const auto spans = std::make_shared<SampleSpans>();
        const auto legend = std::make_shared<const SampleLegend>(document.threads());
        const auto make = [&](Moments& moments) {
            return spansOf(std::move(moments), document.threads(), document.trace().range().start,
                           spans->arena);
        };
        const auto layerOf = [spans, legend](const SpanList& list) {
            return SpanLayer{{spans, &list}, legend, 0, SpanLayer::Kind::State};
        };
        Results results;
        for (auto& [cpu, moments] : byCpu)
            results.lanes.push_back(
                {.id = cpuLaneId(cpu), .layers = {layerOf(spans->byCpu[cpu] = make(moments))}});
        for (auto& [thread, moments] : byThread)
            spans->byThread[thread] = make(moments);
        results.threadLanes = [spans, layerOf](ThreadId thread) -> std::vector<Lane> {
            const auto own = spans->byThread.find(thread);
            if (own == spans->byThread.end())
                return {};
            return {{.id = kThreadLaneId, .layers = {layerOf(own->second)}}};
        };
        if (document.trace().cpus().empty())
            results.threadsShownAtFirst = mostSampled(document);
        return results;
    }

private:
    static std::vector<ThreadId> mostSampled(const Document& document)
    {
        constexpr size_t kMostShown = 16;
        const std::vector<int64_t> counts = sampleCounts(document, {});
        std::vector<ThreadId> threads = document.threads().ids();
        std::erase_if(threads, [&](ThreadId id) { return counts.empty() || counts[slot(id)] == 0; });
        std::ranges::stable_sort(threads, std::greater(), [&](ThreadId id) { return counts[slot(id)]; });
        threads.resize(std::min(threads.size(), kMostShown));
        return threads;
    }
};

} // namespace

Plugin samplesPlugin()
{
    return {.name = "samples",
            .description = "Who was running at each sample of a profile",
            .needs = {"sched"},
            .start = [](const Recording&) { return std::make_unique<SampleAnalysis>(); }};
}

} // namespace tracefin
