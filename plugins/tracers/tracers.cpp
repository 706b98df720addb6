// Shows what the kernel's latency tracers measured. The plugin "latency" makes findings of it, and explains
// them.

#include "model/results/counter_table.h"
#include "plugins/shared/cache_records.h"
#include "plugins/tracers/collector.h"
#include "plugins/tracers/presentation.h"

namespace tracefin {
namespace tracers {

void serialize(CacheArchive auto& archive, WorstCase& worstCase)
{
    auto& [kind, tracer, range, cpu, holder, woken, priority, began, ended] = worstCase;
    archive(kind, tracer, plain(range), cpu, holder, woken, priority, began, ended);
}

void serialize(CacheArchive auto& archive, OnCpu& onCpu)
{
    auto& [cycles, gaps, periods, threadNoise, sections] = onCpu;
    archive(plain(cycles), plain(gaps), plain(periods), threadNoise, sections);
}

void serialize(CacheArchive auto& archive, Samples& samples)
{
    auto& [cpus, handlers, worstCase] = samples;
    archive(handlers, cpus, worstCase);
}

} // namespace tracers

namespace {

Results presentSamples(const std::shared_ptr<const tracers::Samples>& samples, const Document& document)
{
    if (!samples)
        return {};
    Results results{.lanes = tracers::lanesOf(samples, document),
                    .tables = tracers::tablesOf(samples, document),
                    .shared = samples};
    if (std::ranges::any_of(results.lanes, [](const Lane& lane) { return !lane.counters.empty(); }))
        results.tables[countersTable().name] = counterRows(results.lanes);
    return results;
}

using SavedSamples = Saveable<tracers::Samples, presentSamples>;

class TracerAnalysis final : public Analysis {
public:
    explicit TracerAnalysis(const Recording& recording) : m_collector(recording) {}

    Subscription subscription() const override
    {
        return {m_collector.types(), Subscription::Order::PerStream};
    }

    void consume(std::span<const Event* const> events) override
    {
        for (const Event* event : events)
            m_collector.take(*event);
    }

    Results finish(const Document& document) override
    {
        return SavedSamples::resultsOf(m_collector.finish(document.trace()), document);
    }

private:
    tracers::Collector m_collector;
};

} // namespace

Plugin tracersPlugin()
{
    std::vector<TableInfo> tables = tracers::tableInfos();
    tables.push_back(countersTable());
    return {.name = "tracers",
            .description = "What timerlat, osnoise, hwlat, irqsoff and their kin measured",
            .tables = std::move(tables),
            .runsDuringLoad = true,
            .start = [](const Recording& recording) { return std::make_unique<TracerAnalysis>(recording); },
            .restore = SavedSamples::restore};
}

} // namespace tracefin
