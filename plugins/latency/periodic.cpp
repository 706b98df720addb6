#include "plugins/latency/periodic.h"

#include "model/base/parallel.h"
#include "model/base/statistics.h"
#include "model/query/event_list.h"

namespace tracefin::latency {
namespace {

struct Cycle {
    /// From due to done.
    TimeRange range;
    Duration latency{};
};

struct PeriodicTask {
    ThreadId thread{};
    Duration period{};
    std::vector<Cycle> cycles;
    /// Periods in which no cycle began because the one before had not ended, or was woken too late.
    int64_t missed = 0;
};

/// By the thread that emitted them.
std::map<ThreadId, std::vector<Timestamp>> marksOf(const CauseInputs& inputs, const std::string& filter)
{
    const auto parsed = Filter::parse(filter);
    if (!parsed)
        throw Failure("the event that marks the cycles: " + parsed.error().message);
    const Document& document = inputs.document;
    Progress progress;
    const EventList events(
        {{{std::shared_ptr<void>(), &document}, select(document, parsed->expression(), progress)}});
    std::map<ThreadId, std::vector<Timestamp>> marks;
    events.forEach(Row{0}, events.size(), [&](const EventRef& /*where*/, const Event& event) {
        if (const auto thread =
                inputs.threads.find(event.pid, event.time, document.trace().cpuOf(event.stream)))
            marks[*thread].push_back(event.time);
    });
    return marks;
}

/// The first mark in an episode takes that episode's due time. A cycle is done when the task last went to
/// sleep before the next.
std::vector<Cycle> markedCycles(const TaskHistory& history, const std::vector<Timestamp>& marks)
{
    std::vector<Cycle> cycles;
    for (size_t index = 0; index < marks.size(); ++index) {
        const Episode* episode = history.episodeAt(marks[index]);
        const bool isFirst =
            episode && episode->isWhole && (index == 0 || marks[index - 1] < episode->range.start);
        const Timestamp due = isFirst ? episode->range.start : marks[index];
        if (!cycles.empty()) {
            const auto after = std::ranges::lower_bound(history.episodes, due, {},
                                                        [](const Episode& each) { return each.range.start; });
            const bool hasRested =
                after != history.episodes.begin() && after[-1].range.end >= marks[index - 1];
            cycles.back().range.end = hasRested ? std::min(after[-1].range.end, due) : due;
        }
        cycles.push_back({{due, episode ? episode->range.end : due}, isFirst ? episode->started - due : 0ns});
    }
    if (const Episode* last = history.episodeAt(marks.back()); !last || !last->isWhole)
        cycles.pop_back();
    return cycles;
}

PeriodicTask periodicTaskOf(const CauseInputs& inputs, const Scope& scope, ThreadId thread,
                            const std::vector<Timestamp>* marks)
{
    const TaskHistory history = historyOf(inputs, thread, Duration::max());
    PeriodicTask task{thread, history.habits.period.value_or(0ns)};
    if (marks && marks->size() > 1) {
        task.period = periodOf(*marks).value_or((marks->back() - marks->front()) / (std::ssize(*marks) - 1));
        task.cycles = markedCycles(history, *marks);
    } else if (history.habits.period && !marks) {
        for (const Episode& episode : history.episodes) {
            if (episode.isWhole && !episode.crossesLoss && episode.started != kMaxTime)
                task.cycles.push_back({episode.range, episode.started - episode.range.start});
        }
    }
    std::erase_if(task.cycles, [&](const Cycle& cycle) {
        return task.period <= 0ns || !scope.range.contains(cycle.range.start) ||
               (scope.cpus &&
                !scope.has(inputs.schedule.phaseAt(thread, cycle.range.start + cycle.latency).cpu));
    });
    // A loop that never rests has cycles as long as its period, and misses none by that.
    const Duration tolerance = marks ? task.period / 10 : 0ns;
    for (const Cycle& cycle : task.cycles)
        task.missed += std::max(cycle.range.length() - tolerance, 0ns) / task.period;
    return task;
}

std::vector<PeriodicTask> periodicTasks(const CauseInputs& inputs, const Scope& scope)
{
    const auto marks =
        scope.cycleEvents.empty() ? decltype(marksOf(inputs, {}))() : marksOf(inputs, scope.cycleEvents);
    const auto threads = inputs.schedule.threadsIn(scope);
    std::vector<PeriodicTask> tasks(threads.size());
    parallelFor(threads.size(), [&](size_t index) {
        const auto own = marks.find(threads[index]);
        tasks[index] =
            periodicTaskOf(inputs, scope, threads[index], own == marks.end() ? nullptr : &own->second);
    });
    std::erase_if(tasks, [](const PeriodicTask& task) { return task.cycles.empty(); });
    return tasks;
}

TableRow periodicRow(const CauseInputs& inputs, const PeriodicTask& task)
{
    std::vector<Duration> latencies;
    std::vector<Duration> responses;
    for (const Cycle& cycle : task.cycles) {
        latencies.push_back(cycle.latency);
        responses.push_back(cycle.range.length());
    }
    const Cycle& worst =
        *std::ranges::max_element(task.cycles, {}, [](const Cycle& cycle) { return cycle.range.length(); });
    const Thread& thread = inputs.threads[task.thread];
    return {{int64_t{raw(thread.pid)}, std::string(thread.name()),
             inputs.labels.priority(task.thread, worst.range.end), nanos(task.period),
             std::ssize(task.cycles), task.missed, nanos(percentile(latencies, 50)),
             nanos(percentile(latencies, 100)), nanos(percentile(latencies, 100) - percentile(latencies, 0)),
             nanos(percentile(responses, 50)), nanos(worst.range.length())},
            Place{worst.range, task.thread}};
}

void writePeriodic(const std::shared_ptr<const Why>& why, const Scope& scope,
                   const TableSource::RowSink& sink)
{
    const CauseInputs& inputs = why->inputs();
    std::vector<PeriodicTask> tasks = periodicTasks(inputs, scope);
    std::ranges::stable_sort(tasks, std::greater(), [&](const PeriodicTask& task) {
        return std::tuple(isUrgent(inputs, task.thread, kMaxTime), task.missed,
                          urgencyOf(inputs, task.thread, kMaxTime), task.cycles.size());
    });
    for (const PeriodicTask& task : tasks)
        sink(periodicRow(inputs, task));
}

void writeCycles(const std::shared_ptr<const Why>& why, const Scope& scope, const TableSource::RowSink& sink)
{
    const CauseInputs& inputs = why->inputs();
    std::vector<std::pair<Cycle, ThreadId>> all;
    for (const PeriodicTask& task : periodicTasks(inputs, scope)) {
        for (const Cycle& cycle : task.cycles)
            all.emplace_back(cycle, task.thread);
    }
    std::ranges::stable_sort(all, {}, [](const auto& each) { return each.first.range.start; });
    for (const auto& [cycle, id] : all) {
        const Thread& thread = inputs.threads[id];
        sink(
            {{nanos(cycle.range.start), int64_t{raw(thread.pid)}, std::string(thread.nameAt(cycle.range.end)),
              nanos(cycle.latency), nanos(cycle.range.length())},
             Place{cycle.range, id}});
    }
}

void writeCycleSamples(const std::shared_ptr<const Why>& why, bool ofLatency, Scope scope,
                       const TableRow* row, const TableSource::SampleSink& sink)
{
    if (row && row->place && row->place->thread)
        scope.threads = {{*row->place->thread}};
    for (const PeriodicTask& task : periodicTasks(why->inputs(), scope)) {
        for (const Cycle& cycle : task.cycles)
            sink({ofLatency ? TimeRange{cycle.range.start, cycle.range.start + cycle.latency} : cycle.range,
                  task.thread});
    }
}

} // namespace

std::vector<TableInfo> periodicTableInfos()
{
    const Column pid{"pid", "PID", Column::Id};
    const Column comm{"comm", "Task", Column::Text};
    return {{"periodic",
             "Periodic",
             "a periodic task",
             {pid,
              comm,
              {"priority", "Priority", Column::Text},
              {"period_ns", "Period", Column::Length},
              {"cycles", "Cycles"},
              {"missed", "Missed"},
              {"median_latency_ns", "Latency", Column::Length},
              {"max_latency_ns", "Worst latency", Column::Length},
              {"jitter_ns", "Jitter", Column::Length},
              {"median_duration_ns", "Response", Column::Length},
              {"max_duration_ns", "Worst response", Column::Length}}},
            {"task_cycles",
             "",
             "a cycle of a periodic task, from when it was due",
             {{"ts_ns", "Due", Column::Time},
              pid,
              comm,
              {"latency_ns", "Latency", Column::Length},
              {"duration_ns", "Response", Column::Length}}}};
}

std::map<std::string, TableSource> periodicTables(const std::shared_ptr<const Why>& why)
{
    const TableSource::ColumnSamples latencies{{"median_latency_ns", "max_latency_ns", "jitter_ns"},
                                               "latencies",
                                               std::bind_front(writeCycleSamples, why, true)};
    return {{"periodic",
             {std::bind_front(writePeriodic, why),
              std::bind_front(writeCycleSamples, why, false),
              "response times",
              {latencies}}},
            {"task_cycles", {std::bind_front(writeCycles, why), latencies.samples, latencies.noun}}};
}

} // namespace tracefin::latency
