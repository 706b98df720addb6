// CPU frequency and idle states as counters. Both events name their CPU, which need not be the one that logs
// them.

#include "model/plugin/counter_table.h"
#include "model/plugin/document.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

class PowerAnalysis final : public Analysis {
public:
    explicit PowerAnalysis(const Recording& recording)
    {
        for (const char* name : {"cpu_frequency", "cpu_idle"}) {
            if (const EventType* type = recording.schema.find(name))
                m_kinds.push_back(
                    {type->id(), type->name() == "cpu_idle", type->field("cpu_id"), type->field("state")});
        }
    }

    Subscription subscription() const override
    {
        Subscription wanted;
        std::ranges::transform(m_kinds, std::back_inserter(wanted.types), &Kind::type);
        return wanted;
    }

    void consume(std::span<const Event* const> events) override
    {
        for (const Event* event : events) {
            const auto kind = std::ranges::find(m_kinds, event->type, &Kind::type);
            const int64_t cpu = kind == m_kinds.end() ? -1 : kind->cpu.integer(*event, -1);
            if (cpu < 0 || cpu >= kMostCpus)
                continue;
            // Leaving idle is state -1, stored unsigned.
            const int64_t state = kind->state.integer(*event);
            kind->series[static_cast<Cpu>(cpu)].append(
                event->time, static_cast<double>(kind->isIdle ? static_cast<int32_t>(state) : state));
        }
    }

    Results finish(const Document& /*document*/) override
    {
        Results results;
        for (Kind& kind : m_kinds) {
            const std::string what = kind.isIdle ? "idle state" : "frequency";
            for (auto& [cpu, series] : kind.series) {
                series.name = fmt::format("CPU {} {}", raw(cpu), what);
                series.unit = kind.isIdle ? "" : "kHz";
                results.lanes.push_back({.id = cpuLaneId(cpu) + (kind.isIdle ? "/idle" : "/frequency"),
                                         .title = what,
                                         .group = "CPUs",
                                         .parent = cpuLaneId(cpu),
                                         .cpu = cpu,
                                         .counters = {std::make_shared<CounterSeries>(std::move(series))}});
            }
        }
        if (!results.lanes.empty())
            results.tables["counters"] = counterRows(results.lanes);
        return results;
    }

private:
    struct Kind {
        TypeId type;
        bool isIdle;
        Field cpu;
        Field state;
        std::map<Cpu, CounterSeries> series;
    };
    std::vector<Kind> m_kinds;
};

} // namespace

Plugin powerPlugin()
{
    return {.name = "power",
            .description = "CPU frequency and idle states",
            .tables = {countersTable()},
            .runsDuringLoad = true,
            .start = [](const Recording& recording) { return std::make_unique<PowerAnalysis>(recording); }};
}

} // namespace tracefin
