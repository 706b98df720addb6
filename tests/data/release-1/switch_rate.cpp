#include "model/plugin/entry_point.h"

using namespace tracefin;

class SwitchRate final : public Analysis {
public:
    explicit SwitchRate(const Recording& recording) : m_recording(recording) {}

    Subscription subscription() const override
    {
        const EventType* type = m_recording.schema.find("sched_switch");
        return type ? Subscription{{type->id()}} : Subscription{};
    }

    void consume(std::span<const Event* const> events) override
    {
        for (const Event* event : events) {
            const auto cpu = m_recording.streams[slot(event->stream)].cpu;
            if (cpu && event->type != kGapType)
                m_switches[*cpu].push_back(event->time);
        }
    }

    Results finish(const Document&) override
    {
        Results results;
        for (const auto& [cpu, times] : m_switches)
            results.lanes.push_back({.id = cpuLaneId(cpu) + "/switch_rate",
                                     .title = "switch rate",
                                     .parent = cpuLaneId(cpu),
                                     .cpu = cpu,
                                     .counters = {rateOf(cpu, times)}});
        results.tables["counters"] = counterRows(results.lanes);
        results.tables["switches"].rows = [all = std::move(m_switches)](const Scope& scope, auto& sink) {
            const auto isIn = [&](Timestamp time) { return scope.range.contains(time); };
            for (const auto& [cpu, times] : all) {
                if (scope.has(cpu))
                    sink({{int64_t{raw(cpu)}, std::ranges::count_if(times, isIn)}});
            }
        };
        return results;
    }

private:
    // Each sample is the mean of the next ten switches.
    static std::shared_ptr<CounterSeries> rateOf(Cpu cpu, const std::vector<Timestamp>& times)
    {
        auto series = std::make_shared<CounterSeries>();
        series->name = "CPU " + std::to_string(raw(cpu)) + " switch rate";
        series->unit = "Hz";
        for (size_t index = 0; index + 10 < times.size(); index += 10)
            series->append(times[index], share(10s, times[index + 10] - times[index]));
        return series;
    }

    const Recording& m_recording;
    std::map<Cpu, std::vector<Timestamp>> m_switches;
};

static Plugin describe()
{
    return {.name = "switch_rate",
            .description = "How often each CPU switches tasks",
            .tables = {countersTable(),
                       {"switches", "Switches", "a CPU", {{"cpu", "CPU"}, {"switches", "Switches"}}}},
            .start = [](const Recording& recording) { return std::make_unique<SwitchRate>(recording); }};
}

TRACEFIN_PLUGIN(describe)
