#include "plugins/irq/presentation.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "plugins/shared/schedule.h"

#include <fmt/core.h>

namespace tracefin::irq {
namespace {

/// By irq line. The kernel names a handler's thread "irq/24-virtio0".
using HandlerThreads = std::map<int64_t, ThreadId>;

HandlerThreads findHandlerThreads(const ThreadTable& threads)
{
    HandlerThreads found;
    for (const ThreadId id : threads.ids()) {
        if (const std::string_view name = threads[id].name();
            name.starts_with("irq/") && leadingInteger(name.substr(4)))
            found.try_emplace(*leadingInteger(name.substr(4)), id);
    }
    return found;
}

struct Context {
    std::shared_ptr<const Interrupts> interrupts;
    std::shared_ptr<const sched::Schedule> schedule;
    const ThreadTable& threads;
    HandlerThreads handlerThreads;

    std::optional<ThreadId> threadOf(const Source& source) const
    {
        const auto found =
            source.kind == Kind::Irq && schedule ? handlerThreads.find(*source.number) : handlerThreads.end();
        return found == handlerThreads.end() ? std::nullopt : std::optional(found->second);
    }
};

class Legend final : public SpanLegend {
public:
    Legend(std::shared_ptr<const Context> context, Cpu cpu) : m_context(std::move(context)), m_cpu(cpu) {}

    Look look(uint32_t label) const override { return sourceOf({.label = label}).look(); }
    std::string caption(const Span& span) const override { return sourceOf(span).name; }

    Details details(const Span& span) const override
    {
        const Source& source = sourceOf(span);
        Details details{source.label(), {{"CPU", std::to_string(raw(m_cpu))}}};
        if (span.detail > 0)
            details.facts.push_back({"Self time", formatDuration(span.duration - Duration(span.detail))});
        if (Interrupts::isSuspended(span))
            details.facts.push_back({"Then", "preempted; it goes on later"});
        const auto& raises = m_context->interrupts->cpus.at(m_cpu).raises;
        if (const auto found = raises.find(Interrupts::sourceOf(span)); found != raises.end()) {
            if (const auto wait = found->second.before(span.start); wait && wait->end() == span.start) {
                details.facts.push_back({"Raised before", formatDuration(wait->duration)});
                details.cause = placeAt(wait->start);
                details.links.push_back({*details.cause, placeAt(span.start)});
            }
        }
        if (const auto thread = m_context->threadOf(source)) {
            details.facts.push_back({"Handler thread", m_context->threads[*thread].label()});
            if (const auto run = m_context->schedule->of(*thread).runs.from(span.start)) {
                details.facts.push_back({"Thread ran after", formatDuration(run->start - span.start)});
                details.next = Place{run->range(), thread, static_cast<Cpu>(run->label)};
                details.links.push_back({placeAt(span.start), *details.next});
            }
        }
        details.subject = Place{span.range(), std::nullopt, m_cpu};
        return details;
    }

private:
    const Source& sourceOf(const Span& span) const
    {
        return m_context->interrupts->sources[Interrupts::sourceOf(span)];
    }
    Place placeAt(Timestamp time) const { return {{time, time}, std::nullopt, m_cpu, laneId(m_cpu)}; }

    std::shared_ptr<const Context> m_context;
    Cpu m_cpu;
};

struct Tally {
    std::vector<Duration> durations;
    Duration total{};
    Duration self{};
    Handling longest{.total = -1ns};
    std::vector<Duration> raiseWaits;
};

std::vector<Value> identity(const Source& source)
{
    // IPIs and NMIs are vectors in all but their events.
    return {source.kind == Kind::Softirq ? "softirq"
            : source.kind == Kind::Irq   ? "irq"
                                         : "vector",
            source.name, source.number ? Value(*source.number) : Value()};
}

TableRow rowOf(const Context& context, const Source& source, Tally& tally, const Scope& scope)
{
    const auto thread = context.threadOf(source);
    Duration threadTime{};
    if (thread)
        context.schedule->of(*thread).runs.forEach(
            scope.range, [&](const Span& run) { threadTime += run.range().clippedTo(scope.range).length(); });
    const auto raiseWait = [&](double percent) {
        return tally.raiseWaits.empty() ? Value() : Value(nanos(percentile(tally.raiseWaits, percent)));
    };
    TableRow row{identity(source),
                 Place{tally.longest.range, std::nullopt, tally.longest.cpu, laneId(tally.longest.cpu)}};
    row.cells.insert(row.cells.end(),
                     {std::ssize(tally.durations), nanos(tally.total), nanos(tally.self),
                      nanos(percentile(tally.durations, 99)), nanos(tally.longest.total), raiseWait(50),
                      raiseWait(100), thread ? Value(context.threads[*thread].label()) : Value(),
                      thread ? Value(nanos(threadTime)) : Value()});
    return row;
}

void writeRows(const Context& context, const Scope& scope, const TableSource::RowSink& sink)
{
    const Interrupts& interrupts = *context.interrupts;
    std::vector<Tally> tallies(interrupts.sources.size());
    forEachHandling(interrupts, scope, [&](const Handling& handling) {
        Tally& tally = tallies[handling.source];
        tally.durations.push_back(handling.total);
        addUp(tally.total, handling.total);
        addUp(tally.self, handling.self);
        if (handling.total > tally.longest.total)
            tally.longest = handling;
    });
    for (const auto& [cpu, tracks] : interrupts.cpus) {
        for (const auto& [source, waits] : tracks.raises) {
            auto& into = tallies[source].raiseWaits;
            waits.forEach(scope.has(cpu) ? scope.range : TimeRange{kMinTime, kMinTime},
                          [&](const Span& wait) { into.push_back(wait.duration); });
        }
    }
    std::erase_if(tallies, [](const Tally& tally) { return tally.durations.empty(); });
    std::ranges::sort(tallies, {}, [&](const Tally& tally) {
        return std::pair<Duration, const Source&>(-tally.total, interrupts.sources[tally.longest.source]);
    });
    for (Tally& tally : tallies)
        sink(rowOf(context, interrupts.sources[tally.longest.source], tally, scope));
}

/// By source.
std::vector<bool> sourcesOf(const TableRow* row, const Interrupts& interrupts)
{
    std::vector<bool> wanted;
    for (const Source& source : interrupts.sources) {
        const auto cells = identity(source);
        wanted.push_back(!row || std::equal(cells.begin(), cells.end(), row->cells.begin()));
    }
    return wanted;
}

void writeRaiseWaits(const Interrupts& interrupts, const Scope& scope, const TableRow* row,
                     const TableSource::SampleSink& sink)
{
    const std::vector<bool> wanted = sourcesOf(row, interrupts);
    for (const auto& [cpu, tracks] : interrupts.cpus) {
        for (const auto& [source, waits] : tracks.raises) {
            if (wanted[source] && scope.has(cpu))
                waits.forEach(scope.range,
                              [&, own = cpu](const Span& wait) { sink({wait.range(), std::nullopt, own}); });
        }
    }
}

void writeSamples(const Interrupts& interrupts, const Scope& scope, const TableRow* row,
                  const TableSource::SampleSink& sink)
{
    const std::vector<bool> wanted = sourcesOf(row, interrupts);
    forEachHandling(interrupts, scope, [&](const Handling& handling) {
        if (wanted[handling.source])
            sink({handling.range, std::nullopt, handling.cpu});
    });
}

} // namespace

TableInfo irqsTable()
{
    return {
        "irqs",
        "Interrupts",
        "an interrupt source",
        {{"kind", "Kind", Column::Text},
         {"name", "Name", Column::Text},
         {"number", "No.", Column::Id},
         {"count", "Count", Column::Count},
         {"total_ns", "Total", Column::Length},
         {"self_ns", "Self", Column::Length},
         {"p99_ns", "99%", Column::Length},
         {"max_ns", "Maximum", Column::Length},
         {"raise_wait_median_ns", "Median wait", Column::Length},
         {"raise_wait_max_ns", "Longest wait", Column::Length},
         {"thread", "Thread", Column::Text},
         {"thread_run_ns", "Thread ran", Column::Length}},
        TableInfo::RowKind::Summary,
        12,
        TableComparison{{"kind", "name"}, "count", {{"total_ns", "total_ns"}, {"max_ns", "max_ns", true}}}};
}

Results present(const std::shared_ptr<const Interrupts>& interrupts, const Document& document)
{
    const auto context =
        std::make_shared<const Context>(Context{interrupts, document.shared<sched::Schedule>(),
                                                document.threads(), findHandlerThreads(document.threads())});
    Results results{.shared = interrupts};
    for (const auto& [cpu, tracks] : interrupts->cpus) {
        Lane lane{
            .id = laneId(cpu), .title = "interrupts", .group = "CPUs", .parent = cpuLaneId(cpu), .cpu = cpu};
        const auto legend = std::make_shared<Legend>(context, cpu);
        for (const SpanList& spans : tracks.byDepth) {
            if (!spans.empty())
                lane.layers.push_back({{interrupts, &spans}, legend, static_cast<int>(lane.layers.size())});
        }
        results.lanes.push_back(std::move(lane));
    }
    if (!interrupts->cpus.empty()) {
        results.tables["irqs"] = {
            [context](const Scope& scope, const TableSource::RowSink& sink) {
                writeRows(*context, scope, sink);
            },
            [interrupts](const Scope& scope, const TableRow* row, const TableSource::SampleSink& sink) {
                writeSamples(*interrupts, scope, row, sink);
            },
            "handler runs",
            {{{"raise_wait_median_ns", "raise_wait_max_ns"},
              "waits from raise to run",
              [interrupts](const Scope& scope, const TableRow* row, const TableSource::SampleSink& sink) {
                  writeRaiseWaits(*interrupts, scope, row, sink);
              }}}};
    }
    return results;
}

} // namespace tracefin::irq
