#include "plugins/latency/task_tables.h"

#include "model/base/parallel.h"
#include "model/base/statistics.h"
#include "model/query/thread_groups.h"
#include "plugins/shared/samples.h"
#include "plugins/shared/unknown_cpu.h"

namespace tracefin::latency {
namespace task_tables {

using namespace sched;
using RowSink = TableSource::RowSink;
using SampleSink = TableSource::SampleSink;

/// Each of these visits one kind of a thread's stretches that start within the scope.
using Stretches = void (*)(const Schedule&, ThreadId, const Scope&, const SampleSink&);

template <State... kStates>
void waits(const Schedule& schedule, ThreadId thread, const Scope& scope, const SampleSink& sink)
{
    schedule.of(thread).waits.forEach(scope.range, [&](const Span& span) {
        if (const Phase phase = Phase::unpacked(span); ((phase.state == kStates) || ...) &&
                                                       isMeasured(phase) && span.start >= scope.range.start &&
                                                       scope.has(phase.cpu))
            sink({phase.range, thread, ifKnown(phase.cpu)});
    });
}
constexpr Stretches kDelays = waits<State::Woken, State::Preempted>;

void lockWaits(const Schedule& schedule, ThreadId thread, const Scope& scope, const SampleSink& sink)
{
    for (const History::FutexWait& wait : schedule.of(thread).futexWaits) {
        if (!wait.isLock || !scope.range.contains(wait.since))
            continue;
        if (const Phase phase = schedule.phaseAt(thread, wait.since);
            phase.state == State::Sleeping && isMeasured(phase) && scope.has(phase.cpu))
            sink({phase.range, thread, ifKnown(phase.cpu)});
    }
}

void runs(const Schedule& schedule, ThreadId thread, const Scope& scope, const SampleSink& sink)
{
    schedule.of(thread).runs.forEach(scope.range, [&](const Span& run) {
        if (const auto cpu = static_cast<Cpu>(run.label); scope.has(cpu))
            sink({run.range(), thread, ifKnown(cpu)});
    });
}

Value longestOf(Stretches stretches, const Schedule& schedule, ThreadId thread, const Scope& scope)
{
    std::optional<Duration> longest;
    stretches(schedule, thread, scope, [&](const Sample& sample) {
        longest = std::max(longest.value_or(0ns), sample.range.length());
    });
    return longest ? Value(nanos(*longest)) : Value();
}

TableSource::Sampler samplerOf(const Document& document, Stretches stretches)
{
    return [&document, stretches](const Scope& scope, const TableRow* row, const SampleSink& sink) {
        const TaskLabels labels(document);
        std::vector<ThreadId> threads = row ? std::vector<ThreadId>() : labels.schedule().threadsIn(scope);
        if (row && row->place && row->place->thread) {
            threads = {*row->place->thread};
        } else if (row && row->place) {
            const std::vector<ThreadGroup> processes = processesOf(document);
            if (const auto own = std::ranges::find(processes, row->place->lane, &ThreadGroup::id);
                own != processes.end())
                threads = own->threads;
        }
        for (const ThreadId thread : threads) {
            if (scope.has(thread))
                stretches(labels.schedule(), thread, scope, sink);
        }
    };
}

/// One row for each of `count` things, made on every core, the largest value in `column` first.
void writeRanked(size_t count, size_t column, const RowSink& sink,
                 const std::function<std::optional<TableRow>(size_t)>& rowOf)
{
    std::vector<TableRow> rows(count);
    parallelFor(count, [&](size_t index) { rows[index] = rowOf(index).value_or(TableRow()); });
    std::erase_if(rows, [](const TableRow& row) { return row.cells.empty(); });
    std::ranges::stable_sort(rows, [&](const TableRow& left, const TableRow& right) {
        return isLess(right.cells[column], left.cells[column]);
    });
    for (TableRow& row : rows)
        sink(std::move(row));
}

Value priorityCell(const History& history, TimeRange range)
{
    return history.priorities.empty() ? Value() : describePriority(usualPriority(history, range));
}

void writeLatency(const TaskLabels& labels, const Scope& scope, const RowSink& sink)
{
    const Schedule& schedule = labels.schedule();
    const auto threads = schedule.threadsIn(scope);
    writeRanked(threads.size(), 6, sink, [&](size_t index) -> std::optional<TableRow> {
        const ThreadId id = threads[index];
        std::vector<Duration> lengths;
        int64_t preemptions = 0;
        int64_t acrossLoss = 0;
        Phase worst{{kMinTime, kMinTime}};
        schedule.forEachDelay(id, scope, [&](const Phase& phase) {
            acrossLoss += phase.crossesLoss;
            if (!isMeasured(phase))
                return;
            if (lengths.empty() || phase.range.length() > worst.range.length())
                worst = phase;
            lengths.push_back(phase.range.length());
            preemptions += phase.state == State::Preempted;
        });
        if (lengths.empty() && acrossLoss == 0)
            return std::nullopt;
        const Thread& thread = labels.threads()[id];
        const auto statistic = [&](double percent) {
            return lengths.empty() ? Value() : Value(nanos(percentile(lengths, percent)));
        };
        return TableRow{
            {std::string(thread.name()), int64_t{raw(thread.pid)}, priorityCell(schedule.of(id), scope.range),
             std::ssize(lengths), statistic(50), statistic(99), statistic(100), preemptions, acrossLoss,
             longestOf(lockWaits, schedule, id, scope),
             longestOf(waits<State::Uninterruptible>, schedule, id, scope)},
            lengths.empty() ? std::nullopt : std::optional(Place{worst.range, id, ifKnown(worst.cpu)})};
    });
}

struct TaskTimes {
    Duration running{};
    Duration runnable{};
    Duration blocked{};
    Duration longestDelay{};
    Duration longestWakeup{};
    int64_t switches = 0;
    std::optional<Place> longestRun;
    bool isSeen = false;
};

TaskTimes timesOf(const Schedule& schedule, ThreadId id, const Scope& scope)
{
    TaskTimes times;
    schedule.of(id).runs.forEach(scope.range, [&](const Span& run) {
        if (!scope.has(static_cast<Cpu>(run.label)))
            return;
        times.isSeen = true;
        times.running += run.range().clippedTo(scope.range).length();
        times.switches += run.detail != History::kFoundRunning && run.start >= scope.range.start;
        if (!times.longestRun || run.duration > times.longestRun->range.length())
            times.longestRun = Place{run.range(), id, ifKnown(static_cast<Cpu>(run.label))};
    });
    schedule.of(id).waits.forEach(scope.range, [&](const Span& span) {
        const Phase phase = Phase::unpacked(span);
        if (phase.crossesLoss || !scope.has(phase.cpu))
            return;
        times.isSeen = true;
        const Duration inside = phase.range.clippedTo(scope.range).length();
        times.runnable += phase.isRunnable() ? inside : 0ns;
        times.blocked += phase.state == State::Uninterruptible ? inside : 0ns;
        if (phase.isRunnable() && isMeasured(phase) && span.start >= scope.range.start) {
            times.longestDelay = std::max(times.longestDelay, span.duration);
            times.longestWakeup =
                std::max(times.longestWakeup, phase.state == State::Woken ? span.duration : 0ns);
        }
    });
    return times;
}

/// A thread sleeps wherever it is known, and neither runs nor waits. A sleep is on no CPU.
Value sleepingTime(const Schedule& schedule, ThreadId id, const Scope& scope, Duration running)
{
    const History& history = schedule.of(id);
    const TimeRange range = scope.range.clippedTo(history.known).clippedTo(schedule.range);
    Duration time = range.length() - running;
    history.waits.forEach(range, [&](const Span& wait) { time -= wait.range().clippedTo(range).length(); });
    return scope.cpus ? Value() : Value(nanos(std::max(time, 0ns)));
}

void writeTasks(const Document& document, const Scope& scope, const RowSink& sink)
{
    const TaskLabels labels(document);
    const Schedule& schedule = labels.schedule();
    const std::vector<int64_t> samples = sampleCounts(document, scope);
    std::vector<ThreadId> threads = samples.empty() ? schedule.threadsIn(scope) : document.threads().ids();
    // Those without a running time keep this order.
    if (!samples.empty())
        std::ranges::stable_sort(threads, std::greater(), [&](ThreadId id) { return samples[slot(id)]; });
    writeRanked(threads.size(), 3, sink, [&](size_t index) -> std::optional<TableRow> {
        const ThreadId id = threads[index];
        const TaskTimes times = scope.has(id) ? timesOf(schedule, id, scope) : TaskTimes();
        if (!times.isSeen && (samples.empty() || samples[slot(id)] == 0))
            return std::nullopt;
        const Thread& thread = labels.threads()[id];
        const auto ifSeen = [&](Value value) { return times.isSeen ? std::move(value) : Value(); };
        return TableRow{
            {int64_t{raw(thread.pid)}, std::string(thread.name()), priorityCell(schedule.of(id), scope.range),
             ifSeen(nanos(times.running)), ifSeen(nanos(times.runnable)), ifSeen(nanos(times.blocked)),
             ifSeen(times.switches), ifSeen(nanos(times.longestDelay)), ifSeen(nanos(times.longestWakeup)),
             thread.process ? Value(int64_t{raw(*thread.process)}) : Value(),
             ifSeen(sleepingTime(schedule, id, scope, times.running)),
             samples.empty() ? Value() : Value(samples[slot(id)])},
            times.longestRun.value_or(Place{scope.range.clippedTo(document.trace().range()), id})};
    });
}

void writeProcesses(const Document& document, const Scope& scope, const RowSink& sink)
{
    const TaskLabels labels(document);
    const std::vector<ThreadGroup> processes = processesOf(document);
    writeRanked(processes.size(), 3, sink, [&](size_t index) -> std::optional<TableRow> {
        const ThreadGroup& process = processes[index];
        TaskTimes sum;
        int64_t seen = 0;
        for (const ThreadId id : process.threads) {
            const TaskTimes times = scope.has(id) ? timesOf(labels.schedule(), id, scope) : TaskTimes();
            seen += times.isSeen;
            sum.running += times.running;
            sum.runnable += times.runnable;
            sum.blocked += times.blocked;
        }
        if (seen == 0)
            return std::nullopt;
        const ThreadId first = process.threads.front();
        const bool isAlone = process.threads.size() == 1;
        return TableRow{
            {int64_t{raw(*process.process)}, process.name, seen, nanos(sum.running), nanos(sum.runnable),
             nanos(sum.blocked),
             isAlone && !document.threads()[first].process ? Value("process not recorded") : Value()},
            Place{scope.range.clippedTo(labels.schedule().range),
                  isAlone ? std::optional(first) : std::nullopt, std::nullopt, isAlone ? "" : process.id}};
    });
}

} // namespace task_tables

int usualPriority(const sched::History& history, TimeRange range)
{
    const auto& changes = history.priorities;
    if (changes.size() <= 1)
        return history.priorityAt(range.start).value;
    std::map<int, int64_t> counts;
    int own = changes.front().value;
    auto next = changes.begin();
    history.runs.forEach(range, [&](const Span& run) {
        for (; next != changes.end() && next->since <= run.end(); ++next)
            own = next->isBoost ? own : next->value;
        ++counts[own];
    });
    // Of equally frequent ones, this is the most urgent.
    const auto most = std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
    return most == counts.end() ? history.priorityAt(range.start).value : most->first;
}

Duration runningTime(const sched::History& history, const Scope& scope)
{
    Duration time{};
    history.runs.forEach(scope.range, [&](const Span& run) {
        time += scope.has(static_cast<Cpu>(run.label)) ? run.range().clippedTo(scope.range).length() : 0ns;
    });
    return time;
}

std::vector<TableInfo> taskTableInfos()
{
    const Column pid{"pid", "PID", Column::Id};
    const Column comm{"comm", "Task", Column::Text};
    const Column priority{"priority", "Priority", Column::Text};
    const Column running{"run_ns", "Running", Column::Length};
    const Column runnable{"runnable_ns", "Runnable", Column::Length};
    const Column blocked{"blocked_ns", "Blocked", Column::Length};
    return {{"latency",
             "Latency",
             "a task's delays after wake-ups and preemptions",
             {comm,
              pid,
              priority,
              {"count", "CPU waits"},
              {"median_ns", "Median", Column::Length},
              {"p99_ns", "99%", Column::Length},
              {"max_ns", "Worst for a CPU", Column::Length},
              {"preemptions", "Preemptions"},
              {"across_loss", "Across loss"},
              {"max_lock_ns", "For a lock", Column::Length},
              {"max_blocked_ns", "For disk or kernel", Column::Length}},
             TableInfo::RowKind::Summary,
             10},
            {"tasks",
             "Tasks",
             "a task",
             {pid,
              comm,
              priority,
              running,
              runnable,
              blocked,
              {"switches", "Switches"},
              {"max_delay_ns", "Worst delay", Column::Length},
              {"max_latency_ns", "Worst wake-up", Column::Length},
              {"process", "Process", Column::Id},
              {"sleeping_ns", "Sleeping", Column::Length},
              {"samples", "Samples"}},
             TableInfo::RowKind::Summary,
             11,
             TableComparison{{"comm"},
                             "switches",
                             {{"run_ns", "run_ns"},
                              {"runnable_ns", "runnable_ns"},
                              {"max_latency_ns", "max_latency_ns", true}}}},
            {"processes",
             "Processes",
             "a process",
             {{"tgid", "PID", Column::Id},
              {"comm", "Process", Column::Text},
              {"threads", "Threads"},
              running,
              runnable,
              blocked,
              {"note", "Note", Column::Text}},
             TableInfo::RowKind::Summary,
             11}};
}

std::map<std::string, TableSource> taskTables(const Document& document)
{
    using namespace task_tables;
    const TaskLabels labels(document);
    const auto sampler = [&](Stretches stretches) { return samplerOf(document, stretches); };
    const std::string delays = "waits for a CPU";
    const std::vector<TableSource::ColumnSamples> others{
        {{"runnable_ns", "max_delay_ns"}, delays, sampler(kDelays)},
        {{"max_latency_ns"}, "waits for a CPU after a wake-up", sampler(waits<State::Woken>)},
        {{"preemptions"}, "preemptions", sampler(waits<State::Preempted>)},
        {{"blocked_ns", "max_blocked_ns"}, "uninterruptible waits", sampler(waits<State::Uninterruptible>)},
        {{"max_lock_ns"}, "waits for a lock", sampler(lockWaits)}};
    return {
        {"latency", {std::bind_front(writeLatency, labels), sampler(kDelays), delays, others}},
        {"tasks", {std::bind_front(writeTasks, std::cref(document)), sampler(runs), "runs", others}},
        {"processes", {std::bind_front(writeProcesses, std::cref(document)), sampler(runs), "runs", others}}};
}

} // namespace tracefin::latency
