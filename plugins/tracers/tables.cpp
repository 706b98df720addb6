#include "model/base/statistics.h"
#include "plugins/tracers/presentation.h"

namespace tracefin::tracers {
namespace {

constexpr std::array kContexts{"irq", "thread", "user"};

class TracerTables {
public:
    using RowSink = TableSource::RowSink;

    TracerTables(std::shared_ptr<const Samples> samples, const Document& document)
        : m_samples(std::move(samples)), m_document(document)
    {
    }

    void timerlatSamples(const Scope& scope, const RowSink& sink) const
    {
        std::vector<std::tuple<Timestamp, Cpu, size_t, const TimerlatCycle*>> all;
        forEachLatency(scope, [&](Cpu cpu, size_t context, const TimerlatCycle& cycle) {
            all.emplace_back(cycle.times[context], cpu, context, &cycle);
        });
        std::ranges::sort(all);
        for (const auto& [time, cpu, context, cycle] : all) {
            sink({{nanos(time), int64_t{raw(cpu)}, kContexts[context], nanos(cycle->latencies[context])},
                  placeOf(m_document, cycle->range(), cycle->pid, cpu)});
        }
    }

    void timerlatStatistics(const Scope& scope, const RowSink& sink) const
    {
        std::map<std::pair<Cpu, size_t>, std::pair<std::vector<Duration>, const TimerlatCycle*>> groups;
        forEachLatency(scope, [&](Cpu cpu, size_t context, const TimerlatCycle& cycle) {
            auto& [latencies, worst] = groups[{cpu, context}];
            latencies.push_back(cycle.latencies[context]);
            worst = !worst || cycle.latencies[context] > worst->latencies[context] ? &cycle : worst;
        });
        for (auto& [key, group] : groups) {
            auto& [latencies, worst] = group;
            Duration total{};
            for (const Duration latency : latencies)
                addUp(total, latency);
            sink({{int64_t{raw(key.first)}, kContexts[key.second], std::ssize(latencies),
                   nanos(percentile(latencies, 0)), nanos(total) / std::ssize(latencies),
                   nanos(percentile(latencies, 99)), nanos(percentile(latencies, 100))},
                  placeOf(m_document, worst->range(), worst->pid, key.first)});
        }
    }

    /// Without a row, those of the threads.
    void timerlatLatencies(const Scope& scope, const TableRow* row, const TableSource::SampleSink& sink) const
    {
        forEachLatency(scope, [&](Cpu cpu, size_t context, const TimerlatCycle& cycle) {
            const bool isWanted =
                row ? row->cells[0] == Value(int64_t{raw(cpu)}) && row->cells[1] == Value(kContexts[context])
                    : context == TimerlatCycle::Thread;
            if (isWanted)
                sink({{cycle.due, cycle.due + cycle.latencies[context]},
                      placeOf(m_document, cycle.range(), cycle.pid, cpu).thread,
                      cpu});
        });
    }

    void noiseByCpu(const Scope& scope, const RowSink& sink) const
    {
        for (const auto& [cpu, own] : m_samples->cpus) {
            NoisePeriod sum;
            for (const NoisePeriod& period : own.periods) {
                if (!scope.has(cpu) || !scope.range.contains(period.end))
                    continue;
                addUp(sum.runtime, period.runtime);
                addUp(sum.noise, period.noise);
                sum.longest = std::max(sum.longest, period.longest);
                std::ranges::transform(sum.counts, period.counts, sum.counts.begin(), std::plus());
            }
            if (sum.runtime == 0ns)
                continue;
            TableRow row{{int64_t{raw(cpu)}, nanos(sum.runtime), nanos(sum.noise),
                          std::round(1e5 * (1 - share(sum.noise, sum.runtime))) / 1e3, nanos(sum.longest)}};
            row.cells.insert(row.cells.end(), sum.counts.begin(), sum.counts.end());
            for (const NoiseGap& gap : own.gaps) {
                if (scope.range.contains(gap.range.start) &&
                    (!row.place || gap.range.length() > row.place->range.length()))
                    row.place = placeOf(m_document, gap.range, gap.pid, cpu);
            }
            sink(std::move(row));
        }
    }

    void noiseBySource(const Scope& scope, const RowSink& sink) const
    {
        struct Tally {
            int64_t count = 0;
            Duration total{};
            Duration most{};
            TimeRange longest;
        };
        std::map<std::tuple<Cpu, std::string, std::string>, Tally> tallies;
        forEachNoise(
            scope, [&](Cpu cpu, const char* kind, const std::string& source, TimeRange range, Duration self) {
                Tally& tally = tallies[{cpu, kind, source}];
                addUp(tally.total, self);
                if (tally.count++ == 0 || self > tally.most)
                    std::tie(tally.most, tally.longest) = std::pair(self, range);
            });
        std::vector<TableRow> rows;
        for (const auto& [key, tally] : tallies) {
            const auto& [cpu, kind, source] = key;
            rows.push_back(
                {{int64_t{raw(cpu)}, kind, source, tally.count, nanos(tally.total), nanos(tally.most)},
                 Place{tally.longest, std::nullopt, cpu}});
        }
        std::ranges::stable_sort(rows, [](const TableRow& left, const TableRow& right) {
            return isLess(right.cells[4], left.cells[4]);
        });
        for (TableRow& row : rows)
            sink(std::move(row));
    }

    void noiseLengths(const Scope& scope, const TableRow* row, const TableSource::SampleSink& sink) const
    {
        forEachNoise(
            scope, [&](Cpu cpu, const char* kind, const std::string& source, TimeRange range, Duration self) {
                if (!row || std::ranges::equal(std::span(row->cells).first(3),
                                               std::array<Value, 3>{int64_t{raw(cpu)}, kind, source}))
                    sink({{range.start, range.start + self}, std::nullopt, cpu});
            });
    }

private:
    void forEachLatency(const Scope& scope,
                        const std::function<void(Cpu, size_t, const TimerlatCycle&)>& visit) const
    {
        for (const auto& [cpu, own] : m_samples->cpus) {
            for (const TimerlatCycle& cycle : own.cycles) {
                for (size_t context = 0; scope.has(cpu) && context < kContexts.size(); ++context) {
                    if (cycle.latencies[context] >= 0ns && scope.range.contains(cycle.times[context]))
                        visit(cpu, context, cycle);
                }
            }
        }
    }

    void forEachNoise(
        const Scope& scope,
        const std::function<void(Cpu, const char*, const std::string&, TimeRange, Duration)>& visit) const
    {
        irq::forEachHandling(m_samples->handlers, scope, [&](const irq::Handling& each) {
            const irq::Source& source = m_samples->handlers.sources[each.source];
            visit(each.cpu,
                  source.kind == irq::Kind::Softirq ? "softirq"
                  : source.kind == irq::Kind::Nmi   ? "nmi"
                                                    : "irq",
                  source.name, each.range, each.self);
        });
        for (const auto& entry : m_samples->cpus) {
            const Cpu cpu = entry.first;
            if (!scope.has(cpu))
                continue;
            entry.second.threadNoise.forEach(scope.range, [&](const Span& span) {
                const auto thread = m_document.threads().find(static_cast<Pid>(span.label), span.start, cpu);
                visit(cpu, "thread",
                      thread ? m_document.threads()[*thread].label(span.end()) : std::to_string(span.label),
                      span.range(), span.duration - Duration(span.detail));
            });
            for (const NoiseGap& gap : entry.second.gaps) {
                if (gap.interferences == 0 && scope.range.contains(gap.range.start))
                    visit(cpu, "hardware", "hardware", gap.range, gap.range.length());
            }
        }
    }

    std::shared_ptr<const Samples> m_samples;
    const Document& m_document;
};

} // namespace

std::vector<TableInfo> tableInfos()
{
    const Column cpu{"cpu", "CPU", Column::Id};
    const Column context{"context", "Context", Column::Text};
    const Column count{"count", "Count"};
    const Column most{"max_ns", "Maximum", Column::Length};
    return {{"timerlat_samples",
             "",
             "a sample of the timerlat tracer",
             {{"ts_ns", "Time", Column::Time}, cpu, context, {"latency_ns", "Latency", Column::Length}}},
            {"timerlat_cpus",
             "Timerlat",
             "timerlat's samples of one CPU and context",
             {cpu,
              context,
              count,
              {"min_ns", "Minimum", Column::Length},
              {"mean_ns", "Mean", Column::Length},
              {"p99_ns", "99%", Column::Length},
              most}},
            {"noise_cpus",
             "Noise",
             "osnoise's periods on one CPU",
             {cpu,
              {"runtime_ns", "Measured", Column::Length},
              {"noise_ns", "Noise", Column::Length},
              {"available_percent", "Available %", Column::Real},
              most,
              {"hardware", "Hardware"},
              {"nmis", "NMIs"},
              {"irqs", "IRQs"},
              {"softirqs", "Softirqs"},
              {"threads", "Threads"}}},
            {"noise_sources",
             "Noise sources",
             "a source of noise on one CPU",
             {cpu,
              {"kind", "Kind", Column::Text},
              {"name", "Source", Column::Text},
              count,
              {"total_ns", "Total", Column::Length},
              most}}};
}

std::map<std::string, TableSource> tablesOf(const std::shared_ptr<const Samples>& samples,
                                            const Document& document)
{
    const TracerTables tables(samples, document);
    const auto anyCpu = [&](const auto& test) {
        return std::ranges::any_of(samples->cpus, [&](const auto& entry) { return test(entry.second); });
    };
    std::map<std::string, TableSource> sources;
    if (anyCpu([](const OnCpu& own) { return !own.cycles.empty(); })) {
        sources["timerlat_samples"] = {std::bind_front(&TracerTables::timerlatSamples, tables)};
        sources["timerlat_cpus"] = {std::bind_front(&TracerTables::timerlatStatistics, tables),
                                    std::bind_front(&TracerTables::timerlatLatencies, tables)};
    }
    if (anyCpu([](const OnCpu& own) { return !own.periods.empty(); }))
        sources["noise_cpus"] = {std::bind_front(&TracerTables::noiseByCpu, tables)};
    if (!samples->handlers.cpus.empty() ||
        anyCpu([](const OnCpu& own) { return !own.threadNoise.empty() || !own.gaps.empty(); }))
        sources["noise_sources"] = {std::bind_front(&TracerTables::noiseBySource, tables),
                                    std::bind_front(&TracerTables::noiseLengths, tables)};
    return sources;
}

} // namespace tracefin::tracers
