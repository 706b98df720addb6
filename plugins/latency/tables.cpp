#include "plugins/latency/tables.h"

#include "model/base/parallel.h"
#include "model/base/statistics.h"
#include "plugins/shared/task_labels.h"

namespace tracefin::latency {
namespace {

using namespace sched;
using RowSink = TableSource::RowSink;

/// Delays that cross lost events, or the end of the trace, have no known length.
bool isMeasured(const Phase& phase)
{
    return !phase.crossesLoss && !phase.isOpen;
}

/// One row a thread, made on every core, the largest value in `column` first.
void writePerThread(const TaskLabels& labels, const Scope& scope, size_t column, const RowSink& sink,
                    const std::function<std::optional<TableRow>(ThreadId)>& rowOf)
{
    const auto threads = labels.schedule().threadsIn(scope);
    std::vector<TableRow> rows(threads.size());
    parallelFor(threads.size(),
                [&](size_t index) { rows[index] = rowOf(threads[index]).value_or(TableRow()); });
    std::erase_if(rows, [](const TableRow& row) { return row.cells.empty(); });
    std::ranges::stable_sort(rows, [&](const TableRow& left, const TableRow& right) {
        return isLess(right.cells[column], left.cells[column]);
    });
    for (TableRow& row : rows)
        sink(std::move(row));
}

void writeLatency(const TaskLabels& labels, const Scope& scope, const RowSink& sink)
{
    writePerThread(labels, scope, 6, sink, [&](ThreadId id) -> std::optional<TableRow> {
        std::vector<Duration> lengths;
        int64_t preemptions = 0;
        int64_t acrossLoss = 0;
        Phase worst{{kMinTime, kMinTime}};
        labels.schedule().forEachDelay(id, scope, [&](const Phase& phase) {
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
        return TableRow{{std::string(thread.name()), int64_t{raw(thread.pid)},
                         labels.priority(id, worst.range.start), std::ssize(lengths), statistic(50),
                         statistic(99), statistic(100), preemptions, acrossLoss},
                        lengths.empty() ? std::nullopt : std::optional(Place{worst.range, id, worst.cpu})};
    });
}

void writeTasks(const TaskLabels& labels, const Scope& scope, const RowSink& sink)
{
    writePerThread(labels, scope, 3, sink, [&](ThreadId id) -> std::optional<TableRow> {
        const History& history = labels.schedule().of(id);
        std::map<State, Duration> times;
        int64_t switches = 0;
        std::optional<Place> place;
        history.runs.forEach(scope.range, [&, &running = times[State::Running]](const Span& run) {
            if (!scope.has(static_cast<Cpu>(run.label)))
                return;
            running += run.range().clippedTo(scope.range).length();
            switches += run.detail != History::kFoundRunning && run.start >= scope.range.start;
            if (!place || run.duration > place->range.length())
                place = Place{run.range(), id, static_cast<Cpu>(run.label)};
        });
        Duration longestWakeup{};
        Duration longestDelay{};
        history.waits.forEach(scope.range, [&](const Span& span) {
            const Phase phase = Phase::unpacked(span);
            if (phase.crossesLoss || !scope.has(phase.cpu))
                return;
            times[phase.state] += phase.range.clippedTo(scope.range).length();
            if (phase.isRunnable() && isMeasured(phase) && span.start >= scope.range.start) {
                longestDelay = std::max(longestDelay, span.duration);
                longestWakeup = std::max(longestWakeup, phase.state == State::Woken ? span.duration : 0ns);
            }
        });
        if (!place && times.size() == 1)
            return std::nullopt;
        const Thread& thread = labels.threads()[id];
        return TableRow{{int64_t{raw(thread.pid)}, std::string(thread.name()),
                         labels.priority(id, place ? place->range.end : kMaxTime),
                         nanos(times[State::Running]), nanos(times[State::Woken] + times[State::Preempted]),
                         nanos(times[State::Uninterruptible]), switches, nanos(longestDelay),
                         nanos(longestWakeup),
                         thread.process ? Value(int64_t{raw(*thread.process)}) : Value()},
                        place};
    });
}

void writeCpus(const TaskLabels& labels, const Scope& scope, const RowSink& sink)
{
    const Schedule& schedule = labels.schedule();
    const TimeRange range = scope.range.clippedTo(schedule.range);
    std::map<Cpu, Duration> interrupts;
    irq::forEachHandling(labels.interrupts(), scope,
                         [&](const irq::Handling& handling) { interrupts[handling.cpu] += handling.self; });
    for (size_t index = 0; index < schedule.cpus.size(); ++index) {
        const auto cpu = static_cast<Cpu>(index);
        if (!schedule.of(cpu) || !scope.has(cpu))
            continue;
        Duration busy{};
        Duration unknown{};
        schedule.of(cpu)->forEach(range, [&](const Span& span) {
            (span.label == Schedule::kUnknownRunner ? unknown : busy) +=
                span.range().clippedTo(range).length();
        });
        sink({{int64_t{raw(cpu)}, std::round(1000 * share(busy, range.length() - unknown)) / 10, nanos(busy),
               nanos(range.length() - busy - unknown), nanos(interrupts[cpu]), nanos(unknown)},
              Place{range, std::nullopt, cpu}});
    }
}

/// In time order, a stretch at a time, so that the threads' delays are never all in memory.
void forEachDelayInOrder(const Schedule& schedule, Scope scope,
                         const std::function<void(ThreadId, const Phase&)>& visit)
{
    constexpr size_t kDelaysAtOnce = 1 << 20;
    const auto threads = schedule.threadsIn(scope);
    size_t total = 0;
    for (const ThreadId thread : threads)
        total += schedule.of(thread).waits.size();
    const TimeRange range = scope.range.clippedTo({schedule.range.start, schedule.range.end + 1ns});
    const Duration step = schedule.range.length() / static_cast<int64_t>(total / kDelaysAtOnce + 1) + 1ns;
    for (Timestamp at = range.start; at < range.end; at = scope.range.end) {
        scope.range = {at, at + std::min(step, range.end - at)};
        std::vector<std::pair<ThreadId, Span>> delays;
        for (const ThreadId thread : threads)
            schedule.forEachDelay(thread, scope,
                                  [&](const Phase& phase) { delays.emplace_back(thread, phase.packed()); });
        std::ranges::stable_sort(delays, {}, [](const auto& each) { return each.second.start; });
        for (const auto& [thread, span] : delays)
            visit(thread, Phase::unpacked(span));
    }
}

TableRow delayRow(const TaskLabels& labels, ThreadId id, const Phase& phase)
{
    const Thread& thread = labels.threads()[id];
    TableRow row{.place = Place{phase.range, id, phase.cpu}};
    row.cells.reserve(8);
    row.cells = {nanos(phase.range.start), nanos(phase.range.length()), int64_t{raw(thread.pid)},
                 std::string(thread.nameAt(phase.range.end)), int64_t{raw(phase.cpu)}};
    return row;
}

void writeWakeups(const TaskLabels& labels, const Scope& scope, const RowSink& sink)
{
    forEachDelayInOrder(labels.schedule(), scope, [&](ThreadId id, const Phase& phase) {
        if (phase.state != State::Woken || !isMeasured(phase))
            return;
        TableRow row = delayRow(labels, id, phase);
        // Whoever an interrupt found running is not the waker.
        const Thread* waker = phase.waker.context == Waker::Task && phase.waker.thread
                                  ? &labels.threads()[*phase.waker.thread]
                                  : nullptr;
        row.cells.emplace_back(int64_t{waker ? raw(waker->pid) : 0});
        row.cells.emplace_back(waker ? std::string(waker->nameAt(phase.range.start))
                                     : labels.waker(phase.waker, phase.range.start));
        row.cells.emplace_back(std::array{"task", "irq", "softirq"}[phase.waker.context]);
        sink(std::move(row));
    });
}

void writeDelays(const TaskLabels& labels, const Scope& scope, const RowSink& sink)
{
    forEachDelayInOrder(labels.schedule(), scope, [&](ThreadId id, const Phase& phase) {
        TableRow row = delayRow(labels, id, phase);
        row.cells.emplace_back(phase.state == State::Woken ? "wakeup" : "preemption");
        row.cells.emplace_back(phase.crossesLoss ? "crosses lost events" : phase.isOpen ? "unfinished" : "");
        sink(std::move(row));
    });
}

void writeSamples(const TaskLabels& labels, const Scope& scope, const TableRow* row,
                  const TableSource::SampleSink& sink)
{
    const auto chosen = row && row->place ? row->place->thread : std::nullopt;
    for (const ThreadId thread : chosen ? std::vector{*chosen}
                                 : row  ? std::vector<ThreadId>()
                                        : labels.schedule().threadsIn(scope)) {
        labels.schedule().forEachDelay(thread, scope, [&](const Phase& phase) {
            if (isMeasured(phase))
                sink({phase.range, thread, phase.cpu});
        });
    }
}

} // namespace

std::vector<TableInfo> tableInfos()
{
    const Column pid{"pid", "PID", Column::Id};
    const Column comm{"comm", "Task", Column::Text};
    const Column cpu{"cpu", "CPU", Column::Id};
    const Column priority{"priority", "Priority", Column::Text};
    const Column time{"ts_ns", "Time", Column::Time};
    const Column latency{"latency_ns", "Latency", Column::Length};
    return {
        {"latency",
         "Latency",
         "a task's delays after wake-ups and preemptions",
         {comm,
          pid,
          priority,
          {"count", "Delays"},
          {"median_ns", "Median", Column::Length},
          {"p99_ns", "99%", Column::Length},
          {"max_ns", "Maximum", Column::Length},
          {"preemptions", "Preemptions"},
          {"across_loss", "Across loss"}},
         TableInfo::RowKind::Summary,
         10},
        {"tasks",
         "Tasks",
         "a task",
         {pid,
          comm,
          priority,
          {"run_ns", "Running", Column::Length},
          {"runnable_ns", "Runnable", Column::Length},
          {"blocked_ns", "Blocked", Column::Length},
          {"switches", "Switches"},
          {"max_delay_ns", "Worst delay", Column::Length},
          {"max_latency_ns", "Worst wake-up", Column::Length},
          {"process", "Process", Column::Id}},
         TableInfo::RowKind::Summary,
         11,
         TableComparison{{"comm"},
                         "switches",
                         {{"run_ns", "run_ns"},
                          {"runnable_ns", "runnable_ns"},
                          {"max_latency_ns", "max_latency_ns", true}}}},
        {"cpus",
         "CPUs",
         "a CPU",
         {cpu,
          {"load_percent", "Load %", Column::Real},
          {"busy_ns", "Tasks", Column::Length},
          {"idle_ns", "Idle", Column::Length},
          {"irq_ns", "Interrupts (in either)", Column::Length},
          {"unknown_ns", "Unknown", Column::Length}},
         TableInfo::RowKind::Summary,
         TableInfo::kLateTabOrder},
        {"wakeups",
         "",
         "a sleeping task's wait from wake-up to running",
         {time,
          latency,
          pid,
          comm,
          cpu,
          {"waker_pid", "Waker PID", Column::Id},
          {"waker_comm", "Waker", Column::Text},
          {"waker_kind", "Waker kind", Column::Text}},
         TableInfo::RowKind::ThreadOccurrence},
        {"delays",
         "",
         "a wait for a CPU, after a wake-up or a preemption",
         {time, latency, pid, comm, cpu, {"kind", "Kind", Column::Text}, {"flag", "Flag", Column::Text}}},
    };
}

std::map<std::string, TableSource> tableSources(const Document& document)
{
    const TaskLabels labels(document);
    return {
        {"latency", {std::bind_front(writeLatency, labels), std::bind_front(writeSamples, labels)}},
        {"tasks", {std::bind_front(writeTasks, labels)}},
        {"cpus", {std::bind_front(writeCpus, labels)}},
        {"wakeups", {std::bind_front(writeWakeups, labels)}},
        {"delays", {std::bind_front(writeDelays, labels)}},
    };
}

} // namespace tracefin::latency
