#include "plugins/latency/tables.h"

#include "plugins/latency/task_tables.h"
#include "plugins/shared/unknown_cpu.h"

#include <cmath>

namespace tracefin::latency {
namespace {

using namespace sched;
using RowSink = TableSource::RowSink;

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
    TableRow row{.place = Place{phase.range, id, ifKnown(phase.cpu)}};
    row.cells.reserve(8);
    row.cells = {nanos(phase.range.start), nanos(phase.range.length()), int64_t{raw(thread.pid)},
                 std::string(thread.nameAt(phase.range.end)),
                 ifKnown(phase.cpu) ? Value(int64_t{raw(phase.cpu)}) : Value()};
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

} // namespace

std::vector<TableInfo> tableInfos()
{
    const Column pid{"pid", "PID", Column::Id};
    const Column comm{"comm", "Task", Column::Text};
    const Column cpu{"cpu", "CPU", Column::Id};
    const Column time{"ts_ns", "Time", Column::Time};
    const Column latency{"latency_ns", "Latency", Column::Length};
    return {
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
        {"cpus", {std::bind_front(writeCpus, labels)}},
        {"wakeups", {std::bind_front(writeWakeups, labels)}},
        {"delays", {std::bind_front(writeDelays, labels)}},
    };
}

} // namespace tracefin::latency
