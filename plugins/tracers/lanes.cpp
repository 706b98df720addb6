#include "model/results/span_stack.h"
#include "plugins/tracers/presentation.h"

#include <fmt/core.h>

namespace tracefin::tracers {
namespace {

class TracerLegend final : public SpanLegend {
public:
    TracerLegend(std::function<Look(uint32_t)> look, std::function<Details(const Span&)> details)
        : m_look(std::move(look)), m_details(std::move(details))
    {
    }

    Look look(uint32_t label) const override { return m_look(label); }
    std::string caption(const Span& span) const override { return m_details(span).title; }
    Details details(const Span& span) const override { return m_details(span); }

private:
    std::function<Look(uint32_t)> m_look;
    std::function<Details(const Span&)> m_details;
};

/// Makes the lanes of one CPU, which fold into that CPU's own.
class CpuLanes {
public:
    CpuLanes(std::shared_ptr<const Samples> samples, const Document& document, Cpu cpu,
             std::vector<Lane>& into)
        : m_samples(std::move(samples)), m_document(document), m_cpu(cpu), m_lanes(into)
    {
    }

    void addTimerlat(const std::vector<TimerlatCycle>& cycles)
    {
        std::vector<Span> spans;
        auto series = std::make_shared<CounterSeries>();
        series->name = fmt::format("CPU {} timer latency", raw(m_cpu));
        series->unit = "µs";
        for (const TimerlatCycle& cycle : cycles) {
            spans.push_back({cycle.due, cycle.range().length(), 0, static_cast<uint32_t>(spans.size())});
            series->append(cycle.due, share(cycle.range().length(), 1us));
        }
        addSpans(newLane("timerlat", "timerlat"), spans, Ink::Runnable,
                 [&cycles, cpu = m_cpu, &document = m_document](const Span& span) {
                     const TimerlatCycle& cycle = cycles[span.detail];
                     Details details{.title = "latency " + formatDuration(span.duration),
                                     .subject = placeOf(document, cycle.range(), cycle.pid, cpu)};
                     constexpr std::array kNames{"IRQ latency", "Thread latency", "User latency"};
                     for (size_t context = 0; context < kNames.size(); ++context) {
                         if (cycle.latencies[context] >= 0ns)
                             details.facts.push_back(
                                 {kNames[context], formatDuration(cycle.latencies[context])});
                     }
                     return details;
                 });
        Lane& chart = newLane("timer-latency", "timer latency");
        chart.counters = {series};
        chart.shownAtFirst = false;
    }

    void addGaps(const std::vector<NoiseGap>& gaps)
    {
        std::vector<Span> spans;
        spans.reserve(gaps.size());
        for (const NoiseGap& gap : gaps)
            spans.push_back({gap.range.start, gap.range.length(), 0, static_cast<uint32_t>(spans.size())});
        addSpans(newLane("gaps", "noise"), spans, Ink::Alarm,
                 [&gaps, cpu = m_cpu, &document = m_document](const Span& span) {
                     const NoiseGap& gap = gaps[span.detail];
                     Details details{.title = "noise " + formatDuration(span.duration),
                                     .facts = {{"Interferences", std::to_string(gap.interferences)}},
                                     .subject = placeOf(document, gap.range, gap.pid, cpu)};
                     if (gap.isPlaceUnknown)
                         details.facts.push_back(
                             {"Note", "The tracer does not say when in its period this was."});
                     return details;
                 });
    }

    void addSources(const OnCpu& samples)
    {
        Lane& lane = newLane("noise-sources", "noise sources");
        const auto threadOf = [&document = m_document, cpu = m_cpu](uint32_t pid, Timestamp time) {
            return document.threads().find(static_cast<Pid>(pid), time, cpu);
        };
        const auto threadLook = [threadOf](uint32_t pid) {
            const auto thread = threadOf(pid, kMaxTime);
            return pid == 0 ? Look{Ink::Stopped}
                   : thread ? Look{Ink::Task, raw(*thread)}
                            : Look{Ink::Keyed, pid};
        };
        const auto threadDetails = [threadOf, &document = m_document](const Span& span) {
            const auto thread = threadOf(span.label, span.start);
            return Details{thread ? document.threads()[*thread].label(span.end())
                                  : fmt::format("pid {}", span.label),
                           {{"Noise", formatDuration(span.duration - Duration(span.detail))}}};
        };
        lane.layers.push_back(
            {{m_samples, &samples.threadNoise}, std::make_shared<TracerLegend>(threadLook, threadDetails)});
        const auto handlers = m_samples->handlers.cpus.find(m_cpu);
        if (handlers == m_samples->handlers.cpus.end())
            return;
        const auto& sources = m_samples->handlers.sources;
        const auto legend = std::make_shared<TracerLegend>(
            [&sources](uint32_t label) { return sources[label / 2].look(); },
            [&sources](const Span& span) {
                return Details{sources[span.label / 2].label(),
                               {{"Noise", formatDuration(span.duration - Duration(span.detail))}}};
            });
        for (const SpanList& spans : handlers->second.byDepth)
            lane.layers.push_back({{m_samples, &spans}, legend});
    }

    void addAvailability(const std::vector<NoisePeriod>& periods)
    {
        auto series = std::make_shared<CounterSeries>();
        series->name = fmt::format("CPU {} available", raw(m_cpu));
        series->unit = "%";
        for (Timestamp reached = kMinTime; const NoisePeriod& period : periods) {
            reached = std::max(reached, period.end - period.runtime);
            series->append(reached, 100 * (1 - share(period.noise, period.runtime)));
        }
        newLane("available", "available").counters = {series};
    }

    void addSections(const SpanList& spans, const std::string& what)
    {
        const auto details = [what, cpu = m_cpu, &document = m_document](const Span& span) {
            return Details{.title = what,
                           .subject = placeOf(document, span.range(), static_cast<Pid>(span.label), cpu)};
        };
        newLane(what, what).layers = {
            {{m_samples, &spans},
             std::make_shared<TracerLegend>([](uint32_t) { return Look{Ink::Alarm}; }, details)}};
    }

    void addWorstCase(const WorstCase& worst)
    {
        addSpans(newLane("worst-case", worst.tracer), {{worst.range.start, worst.range.length()}}, Ink::Alarm,
                 [&worst, &document = m_document](const Span& span) {
                     Details details{.title = worst.tracer + ' ' + formatDuration(span.duration),
                                     .facts = {{"Began in", worst.began}, {"Ended in", worst.ended}},
                                     .subject =
                                         placeOf(document, worst.range,
                                                 worst.kind == WorstCase::Wakeup ? worst.woken : worst.holder,
                                                 worst.cpu)};
                     std::erase_if(details.facts, [](const Fact& fact) { return fact.value.empty(); });
                     return details;
                 });
    }

private:
    Lane& newLane(const std::string& id, const std::string& title)
    {
        return m_lanes.emplace_back(Lane{.id = cpuLaneId(m_cpu) + '/' + id,
                                         .title = title,
                                         .group = "CPUs",
                                         .parent = cpuLaneId(m_cpu),
                                         .cpu = m_cpu});
    }

    void addSpans(Lane& lane, const std::vector<Span>& spans, Ink ink,
                  const std::function<Details(const Span&)>& details) const
    {
        struct Owner {
            std::shared_ptr<const Samples> samples;
            Arena arena;
            SpanStack stack{2};
        };
        const auto owner = std::make_shared<Owner>();
        owner->samples = m_samples;
        for (const Span& span : spans)
            owner->stack.add(owner->arena, span);
        owner->stack.seal(owner->arena);
        owner->stack.addTo(lane, owner,
                           std::make_shared<TracerLegend>([ink](uint32_t) { return Look{ink}; }, details));
    }

    std::shared_ptr<const Samples> m_samples;
    const Document& m_document;
    Cpu m_cpu;
    std::vector<Lane>& m_lanes;
};

} // namespace

std::vector<Lane> lanesOf(const std::shared_ptr<const Samples>& samples, const Document& document)
{
    std::vector<Lane> lanes;
    for (const auto& [cpu, own] : samples->cpus) {
        CpuLanes maker(samples, document, cpu, lanes);
        if (!own.cycles.empty())
            maker.addTimerlat(own.cycles);
        if (!own.gaps.empty())
            maker.addGaps(own.gaps);
        if (!own.threadNoise.empty() || samples->handlers.cpus.contains(cpu))
            maker.addSources(own);
        if (!own.periods.empty())
            maker.addAvailability(own.periods);
        for (const auto kind : {WorstCase::IrqsOff, WorstCase::PreemptOff}) {
            if (!own.sections[kind].empty())
                maker.addSections(own.sections[kind],
                                  kind == WorstCase::IrqsOff ? "interrupts off" : "preemption off");
        }
    }
    if (samples->worstCase)
        CpuLanes(samples, document, samples->worstCase->cpu, lanes).addWorstCase(*samples->worstCase);
    return lanes;
}

} // namespace tracefin::tracers
