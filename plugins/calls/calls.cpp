// Brings every source of calls into one form, and presents that as lanes, a table and findings.

#include "model/base/parallel.h"
#include "model/results/counter_table.h"
#include "plugins/calls/annotations.h"
#include "plugins/calls/call_collector.h"
#include "plugins/calls/call_data.h"
#include "plugins/calls/call_lanes.h"
#include "plugins/calls/function_table.h"
#include "plugins/calls/line_table.h"
#include "plugins/calls/marker_calls.h"
#include "plugins/calls/slow_calls.h"
#include "plugins/calls/stack_collector.h"
#include "plugins/shared/cache_records.h"
#include "plugins/shared/samples.h"
#include "plugins/shared/schedule.h"
#include "plugins/shared/track_slices.h"

namespace tracefin {
namespace {

using namespace calls;

/// Those with the most calls, in their own order.
std::vector<ThreadId> busiestThreads(const Calls& calls)
{
    constexpr size_t kMostShown = 8;
    std::vector<const ThreadCalls*> threads;
    for (const ThreadCalls& thread : calls.threads) {
        if (thread.source != ThreadCalls::Source::Markers)
            threads.push_back(&thread);
    }
    std::ranges::stable_sort(threads, std::greater(), &ThreadCalls::size);
    threads.resize(std::min(threads.size(), kMostShown));
    std::ranges::sort(threads);
    std::vector<ThreadId> ids;
    std::ranges::transform(threads, std::back_inserter(ids), &ThreadCalls::thread);
    return ids;
}

std::vector<ThreadId> mostSampledThreads(const Document& document)
{
    constexpr size_t kMostShown = 16;
    const std::vector<int64_t> counts = sampleCounts(document, {});
    std::vector<ThreadId> threads = document.threads().ids();
    std::erase_if(threads, [&](ThreadId id) { return counts.empty() || counts[slot(id)] == 0; });
    std::ranges::stable_sort(threads, std::greater(), [&](ThreadId id) { return counts[slot(id)]; });
    threads.resize(std::min(threads.size(), kMostShown));
    return threads;
}

void addViews(const std::shared_ptr<const Calls>& calls, const Document& document, Results& results)
{
    const auto table = std::make_shared<FunctionTable>(calls);
    results.shared = calls;
    results.tables["functions"].rows = std::bind_front(&FunctionTable::rows, table);
    if (calls->lines.size() > 1)
        results.tables["source_lines"].rows = [calls](const Scope& scope, const TableSource::RowSink& sink) {
            writeLines(*calls, scope, sink);
        };
    if (calls->threads.empty()) {
        if (document.trace().cpus().empty())
            results.threadsShownAtFirst = mostSampledThreads(document);
        return;
    }
    results.tables["functions"].samples = std::bind_front(&FunctionTable::samples, table);
    results.tables["functions"].sampleNoun = "calls";
    results.threadLanes =
        std::bind_front(&CallLanes::of, std::make_shared<CallLanes>(calls, document.trace()));
    results.threadsShownAtFirst = busiestThreads(*calls);
    results.findings = [calls, table, &document](const Scope& scope) {
        return slowCalls(*calls, *table->stats(scope), document);
    };
}

Results presentCalls(const std::shared_ptr<const CallData>& data, const Document& document)
{
    Results results{.warnings = data->warnings};
    for (const auto& counter : data->counters)
        results.lanes.push_back({.id = "uftrace/" + counter->name,
                                 .title = counter->name,
                                 .group = "Counters",
                                 .counters = {counter}});
    if (!results.lanes.empty())
        results.tables["counters"] = counterRows(results.lanes);
    if (!data->calls.sourceNames().empty())
        addViews({data, &data->calls}, document, results);
    return results;
}

using SavedCalls = Saveable<CallData, presentCalls>;

class CallAnalysis final : public Analysis {
public:
    explicit CallAnalysis(const Recording& recording)
        : m_timed(recording, *m_calls), m_sampled(recording, *m_calls)
    {
    }

    Subscription subscription() const override
    {
        Subscription wanted{m_sampled.types(), m_timed.order()};
        if (m_hasStacks && wanted.order == Subscription::Order::PerStream)
            wanted.order = Subscription::Order::Stream;
        wanted.types.insert(wanted.types.end(), m_timed.types().begin(), m_timed.types().end());
        return wanted;
    }

    void consume(std::span<const Event* const> events) override
    {
        m_timed.take(events);
        if (!m_hasStacks)
            return;
        for (const Event* event : events)
            m_sampled.take(*event);
    }

    Results finish(const Document& document) override
    {
        m_timed.finish(document, *m_data);
        m_sampled.finish(document);
        if (const auto slices = document.shared<MarkerSlices>())
            addMarkerCalls(*slices, document.threads(), *m_calls);
        if (const auto slices = document.shared<TrackSlices>())
            addMarkerCalls(*slices, document.threads(), *m_calls);
        if (const auto schedule = document.shared<sched::Schedule>())
            markOffCpu(*schedule);
        return SavedCalls::resultsOf(m_data, document);
    }

private:
    void markOffCpu(const sched::Schedule& schedule)
    {
        parallelFor(m_calls->threads.size(), [&](size_t index) {
            ThreadCalls& thread = m_calls->threads[index];
            const auto isOffCpu = [](const Annotation& annotation) {
                return annotation.span.label != raw(FunctionId::Event);
            };
            if (thread.pid != kIdlePid && std::ranges::none_of(thread.annotations, isOffCpu))
                placeAnnotations(offCpuSpans(schedule, thread.thread, thread.range()), thread);
        });
    }

    std::shared_ptr<CallData> m_data = std::make_shared<CallData>();
    Calls* m_calls = &m_data->calls;
    CallCollector m_timed;
    StackCollector m_sampled;
    bool m_hasStacks = !m_sampled.types().empty();
};

} // namespace

Plugin callsPlugin()
{
    return {.name = "calls",
            .description = "Function calls from uftrace, function_graph, markers and sampled stacks",
            .needs = {"sched", "markers", "track_events"},
            .tables = {FunctionTable::info(), countersTable(), lineTableInfo()},
            .runsDuringLoadOf = "uftrace",
            .start = [](const Recording& recording) { return std::make_unique<CallAnalysis>(recording); },
            .restore = SavedCalls::restore};
}

} // namespace tracefin
