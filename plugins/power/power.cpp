// CPU frequency and idle states as counters. Both events name their CPU, which need not be the one that logs
// them.

#include "model/document/document.h"
#include "model/plugin/notes.h"
#include "model/results/counter_table.h"
#include "plugins/shared/cache_records.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

/// The body of a note, whose detail says which kind of event it was.
struct Sample {
    int64_t cpu = 0;
    int64_t state = 0;
};
constexpr uint8_t kSample = kWholeEvent + 1;

struct PowerCounter {
    Cpu cpu{};
    bool isIdle = false;
    std::shared_ptr<const CounterSeries> series;

    void serialize(CacheArchive auto& archive) { archive(cpu, isIdle, owned(series)); }
};

const char* titleOf(bool isIdle)
{
    return isIdle ? "idle state" : "frequency";
}

Results presentPower(const std::shared_ptr<const std::vector<PowerCounter>>& all,
                     const Document& /*document*/)
{
    Results results;
    for (const auto& [cpu, isIdle, series] : *all) {
        results.lanes.push_back({.id = cpuLaneId(cpu) + (isIdle ? "/idle" : "/frequency"),
                                 .title = titleOf(isIdle),
                                 .group = "CPUs",
                                 .parent = cpuLaneId(cpu),
                                 .cpu = cpu,
                                 .counters = {series}});
    }
    if (!results.lanes.empty())
        results.tables["counters"] = counterRows(results.lanes);
    return results;
}

using SavedPower = Saveable<std::vector<PowerCounter>, presentPower>;

class PowerAnalysis final : public NoteAnalysis {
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

    std::unique_ptr<NoteTaker> makeNoteTaker() override { return std::make_unique<Taker>(m_kinds); }

    void follow(std::span<const Note> notes) override
    {
        for (const Note& note : notes) {
            const auto [cpu, state] = note.as<Sample>();
            if (note.kind == kSample && cpu >= 0 && cpu < kMostCpus)
                m_kinds[note.detail].series[static_cast<Cpu>(cpu)].append(note.time,
                                                                          static_cast<double>(state));
        }
    }

    Results finish(const Document& document) override
    {
        const auto all = std::make_shared<std::vector<PowerCounter>>();
        for (Kind& kind : m_kinds) {
            for (auto& [cpu, series] : kind.series) {
                series.name = fmt::format("CPU {} {}", raw(cpu), titleOf(kind.isIdle));
                series.unit = kind.isIdle ? "" : "kHz";
                all->push_back({cpu, kind.isIdle, std::make_shared<CounterSeries>(std::move(series))});
            }
        }
        return SavedPower::resultsOf(all, document);
    }

private:
    struct Kind {
        TypeId type;
        bool isIdle;
        Field cpu;
        Field state;
        std::map<Cpu, CounterSeries> series;
    };
    class Taker final : public NoteTaker {
    public:
        explicit Taker(const std::vector<Kind>& kinds) : m_kinds(kinds) {}

        void take(const NoteBatch& batch) override
        {
            batch.forEach([&](const Event& event, Note& note) {
                const auto kind = std::ranges::find(m_kinds, event.type, &Kind::type);
                // Leaving idle is state -1, stored unsigned.
                const int64_t state = kind->state.integer(event);
                note.write(kSample, Sample{kind->cpu.integer(event, -1),
                                           kind->isIdle ? static_cast<int32_t>(state) : state});
                note.detail = static_cast<uint8_t>(kind - m_kinds.begin());
            });
        }

    private:
        const std::vector<Kind>& m_kinds;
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
            .start = [](const Recording& recording) { return std::make_unique<PowerAnalysis>(recording); },
            .restore = SavedPower::restore};
}

} // namespace tracefin
