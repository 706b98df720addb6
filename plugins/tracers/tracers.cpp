// Shows what the kernel's latency tracers measured. The plugin "latency" makes findings of it, and explains
// them.

#include "model/results/counter_table.h"
#include "plugins/tracers/collector.h"
#include "plugins/tracers/presentation.h"

namespace tracefin {
namespace {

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
        const auto samples = m_collector.finish(document.trace());
        if (!samples)
            return {};
        Results results{.lanes = tracers::lanesOf(samples, document),
                        .tables = tracers::tablesOf(samples, document),
                        .shared = samples};
        if (std::ranges::any_of(results.lanes, [](const Lane& lane) { return !lane.counters.empty(); }))
            results.tables[countersTable().name] = counterRows(results.lanes);
        return results;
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
            .start = [](const Recording& recording) { return std::make_unique<TracerAnalysis>(recording); }};
}

} // namespace tracefin
