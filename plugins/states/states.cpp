// The schedule as two plain tables, mostly for SQL.

#include "model/document/document.h"
#include "plugins/shared/schedule.h"
#include "plugins/shared/unknown_cpu.h"

namespace tracefin {
namespace {

using namespace sched;

class StateTables {
public:
    StateTables(std::shared_ptr<const Schedule> schedule, const ThreadTable& threads)
        : m_schedule(std::move(schedule)), m_threads(threads)
    {
    }

    void listRuns(const Scope& scope, const TableSource::RowSink& sink) const
    {
        for (size_t number = 0; number < m_schedule->cpus.size(); ++number) {
            const auto cpu = static_cast<Cpu>(number);
            if (!m_schedule->of(cpu) || !scope.has(cpu))
                continue;
            m_schedule->of(cpu)->forEach(scope.range, [&](const Span& span) {
                const ThreadId thread{span.label - 1};
                if (span.label != Schedule::kUnknownRunner && scope.range.contains(span.start) &&
                    scope.has(thread))
                    sink(rowOf(thread, span.range(), cpu,
                               int64_t{m_schedule->of(thread).priorityAt(span.start).value}));
            });
        }
    }

    void listStates(const Scope& scope, const TableSource::RowSink& sink) const
    {
        const TimeRange range = scope.range.clippedTo(m_schedule->range);
        for (const ThreadId thread : m_schedule->threadsIn(scope)) {
            const TimeRange known = range.clippedTo(m_schedule->of(thread).known);
            for (Timestamp time = known.start; time < known.end;) {
                const Phase phase = m_schedule->phaseAt(thread, time);
                const bool hasCpu = phase.state == State::Running || phase.isRunnable();
                if (phase.state != State::Absent && range.contains(phase.range.start) &&
                    (!scope.cpus || (hasCpu && scope.has(phase.cpu))))
                    sink(rowOf(thread, phase.range.clippedTo(m_schedule->range),
                               hasCpu ? std::optional(phase.cpu) : std::nullopt,
                               std::string(nameOf(phase.crossesLoss ? State::Unknown : phase.state))));
                if (phase.range.end <= time)
                    break;
                time = phase.range.end;
            }
        }
    }

private:
    TableRow rowOf(ThreadId thread, TimeRange range, std::optional<Cpu> cpu, Value last) const
    {
        cpu = cpu ? ifKnown(*cpu) : cpu;
        return {{nanos(range.start), nanos(range.length()), cpu ? Value(int64_t{raw(*cpu)}) : Value(),
                 int64_t{raw(m_threads[thread].pid)}, std::string(m_threads[thread].nameAt(range.end)),
                 std::move(last)},
                Place{range, thread, cpu}};
    }

    std::shared_ptr<const Schedule> m_schedule;
    const ThreadTable& m_threads;
};

class StatesAnalysis final : public Analysis {
public:
    Results finish(const Document& document) override
    {
        Results results;
        if (const auto schedule = document.shared<Schedule>();
            schedule && document.trace().has("sched_switch")) {
            const StateTables tables(schedule, document.threads());
            results.tables["cpu_slices"].rows = std::bind_front(&StateTables::listRuns, tables);
            results.tables["thread_states"].rows = std::bind_front(&StateTables::listStates, tables);
        }
        return results;
    }
};

TableInfo tableOf(const char* name, const char* description, const Column& last)
{
    return {name,
            "",
            description,
            {{"ts_ns", "Time", Column::Time},
             {"duration_ns", "Duration", Column::Length},
             {"cpu", "CPU", Column::Id},
             {"pid", "PID", Column::Id},
             {"comm", "Task", Column::Text},
             last},
            TableInfo::RowKind::ThreadOccurrence};
}

} // namespace

Plugin statesPlugin()
{
    return {.name = "states",
            .description = "Tables of who ran when, and of each thread's states",
            .needs = {"sched"},
            .tables = {tableOf("cpu_slices", "a task's turn on a CPU, CPU by CPU",
                               {"prio", "Priority", Column::Id}),
                       tableOf("thread_states", "a stretch of a thread's life in one state, thread by thread",
                               {"state", "State", Column::Text})},
            .start = [](const Recording&) { return std::make_unique<StatesAnalysis>(); }};
}

} // namespace tracefin
