// Decodes the scheduler's events for the Tracker.

#include "model/plugin/document.h"
#include "plugins/sched/lanes.h"
#include "plugins/sched/tracker.h"

namespace tracefin {
namespace {

using namespace sched;

Waker::Context contextOf(const Event& event)
{
    return event.flags & (Event::HardIrq | Event::Nmi) ? Waker::HardIrq
           : event.flags & Event::SoftIrq              ? Waker::SoftIrq
                                                       : Waker::Task;
}

/// Mutexes wait on a value that means "locked, with waiters"; conditions, semaphores and joins do not.
bool isLockWait(int64_t operation, int64_t value)
{
    enum : int64_t { Wait = 0, LockPi = 6, WaitBitset = 9, LockPi2 = 13, CommandMask = 0x7f };
    const int64_t command = operation & CommandMask;
    const bool contended = static_cast<int32_t>(value) == 2 || static_cast<int32_t>(value) < 0;
    return command == LockPi || command == LockPi2 ||
           ((command == Wait || command == WaitBitset) && contended);
}

class SchedAnalysis final : public Analysis {
public:
    explicit SchedAnalysis(const Recording& recording) : m_recording(recording), m_states(recording)
    {
        on("sched_switch", &SchedAnalysis::switchTasks,
           {"prev_pid", "prev_comm", "prev_prio", "prev_state", "next_pid", "next_comm", "next_prio"});
        on("sched_waking", &SchedAnalysis::waking, {"pid", "comm", "prio"});
        for (const char* name : {"sched_wakeup", "sched_wakeup_new"})
            on(name, &SchedAnalysis::wakeup, {"pid", "comm", "prio", "target_cpu", "success"});
        on("sched_migrate_task", &SchedAnalysis::migrate, {"pid", "dest_cpu"});
        on("sched_process_fork", &SchedAnalysis::fork, {"child_pid", "child_comm", "clone_flags"});
        on("task_newtask", &SchedAnalysis::fork, {"pid", "comm", "clone_flags"});
        on("task_rename", &SchedAnalysis::rename, {"pid", "oldcomm", "newcomm"});
        on("sched_process_exec", &SchedAnalysis::exec, {"pid", "old_pid"});
        on("sched_process_exit", &SchedAnalysis::exit, {"pid"});
        on("sched_pi_setprio", &SchedAnalysis::inherit, {"pid", "oldprio", "newprio"});
        for (const char* name : {"sys_enter_futex", "sys_enter_futex_time32"})
            on(name, &SchedAnalysis::enterFutex, {"op", "val"});
        for (const char* name : {"sys_exit_futex", "sys_exit_futex_time32"})
            on(name, &SchedAnalysis::leaveFutex, {});
        for (const StreamInfo& stream : recording.streams)
            m_cpus.push_back(stream.cpu);
    }

    Subscription subscription() const override { return {m_types}; }
    void begin(Timestamp start) override { m_tracker.begin(start); }

    void consume(std::span<const Event* const> events) override
    {
        for (const Event* event : events) {
            const auto cpu = m_cpus[slot(event->stream)];
            if (!cpu)
                continue;
            m_tracker.advance(event->time, *cpu);
            if (event->type == kGapType) [[unlikely]] {
                m_tracker.loseEvents(gapOf(*event).range);
            } else {
                const Decoder& decoder = m_decoders[slot(event->type)];
                (this->*decoder.handle)(*event, decoder.fields.data());
            }
        }
    }

    std::optional<ThreadTable> takeThreads(const Trace& trace) override
    {
        m_schedule = m_tracker.finish(trace.range().end);
        return m_tracker.takeThreads();
    }

    Results finish(const Document& document) override
    {
        Results results = lanesOf(m_schedule, document);
        if (document.trace().has("sched_switch") && document.trace().cpus().empty())
            results.warnings.emplace_back(
                "The switches do not say on which CPU they happened, so no schedule can be drawn.");
        results.shared = m_schedule;
        return results;
    }

private:
    using Handler = void (SchedAnalysis::*)(const Event&, const Field*);
    struct Decoder {
        Handler handle = nullptr;
        std::vector<Field> fields;
    };

    /// The handler gets the fields in the order given here.
    void on(std::string_view name, Handler handle, std::initializer_list<const char*> fields)
    {
        for (const EventType* type : m_recording.schema.types()) {
            if (type->name() != name ||
                (fields.size() > 0 && !type->find(*fields.begin()) && name != "task_rename"))
                continue;
            m_types.push_back(type->id());
            m_decoders.resize(std::max(m_decoders.size(), slot(type->id()) + 1));
            m_decoders[slot(type->id())].handle = handle;
            for (const char* field : fields)
                m_decoders[slot(type->id())].fields.push_back(type->field(field));
        }
    }

    static Pid pidIn(const Field& field, const Event& event)
    {
        return static_cast<Pid>(field.integer(event, raw(event.pid)));
    }
    static Cpu cpuIn(const Field& field, const Event& event)
    {
        return static_cast<Cpu>(std::clamp<int64_t>(field.integer(event), 0, kMostCpus - 1));
    }

    /// From the fields pid, comm and prio. Names change while a task runs, so only leaving ones are compared.
    ThreadId mentioned(const Event& event, const Field* fields, bool isLeaving = false)
    {
        const ThreadId thread = m_tracker.threadOf(pidIn(fields[0], event));
        if (isLeaving || !m_tracker.hasName(thread))
            m_tracker.noteName(thread, fields[1].bytes(event));
        if (const int64_t priority = fields[2].integer(event, INT32_MIN); priority != INT32_MIN)
            m_tracker.notePriority(thread, static_cast<int16_t>(priority));
        return thread;
    }

    void switchTasks(const Event& event, const Field* fields)
    {
        // A line of text may have lost its end.
        if (!fields[4].isIn(event)) [[unlikely]]
            return;
        const ThreadId previous = mentioned(event, fields, true);
        const ThreadId next = mentioned(event, fields + 4);
        m_tracker.switchTasks(
            previous, m_states.decode(fields[3].integer(event), asText(fields[1].bytes(event))), next);
    }

    void waking(const Event& event, const Field* fields)
    {
        if (!fields[0].isIn(event)) [[unlikely]]
            return;
        const ThreadId thread = mentioned(event, fields);
        m_tracker.startWakeup(thread, {m_tracker.threadOf(event.pid), contextOf(event)});
    }

    void wakeup(const Event& event, const Field* fields)
    {
        // Old kernels also log attempts on a task that is awake.
        if (fields[4].integer(event, 1) != 0 && fields[0].isIn(event))
            m_tracker.finishWakeup(mentioned(event, fields), event.pid, contextOf(event),
                                   cpuIn(fields[3], event));
    }

    void migrate(const Event& event, const Field* fields)
    {
        m_tracker.migrate(pidIn(fields[0], event), cpuIn(fields[1], event));
    }

    void fork(const Event& event, const Field* fields)
    {
        constexpr int64_t kCloneThread = 0x10000;
        const Pid child = pidIn(fields[0], event);
        m_tracker.fork(event.pid, child,
                       fields[2].isIn(event) ? std::optional((fields[2].integer(event) & kCloneThread) != 0)
                                             : std::nullopt);
        m_tracker.noteName(m_tracker.threadOf(child), fields[1].bytes(event));
    }

    void rename(const Event& event, const Field* fields)
    {
        m_tracker.rename(pidIn(fields[0], event), fields[1].text(event), fields[2].text(event));
    }
    void exec(const Event& event, const Field* fields)
    {
        m_tracker.exec(pidIn(fields[0], event), pidIn(fields[1], event));
    }
    void exit(const Event& event, const Field* fields) { m_tracker.exit(pidIn(fields[0], event)); }

    void inherit(const Event& event, const Field* fields)
    {
        m_tracker.inheritPriority(pidIn(fields[0], event), static_cast<int16_t>(fields[1].integer(event)),
                                  static_cast<int16_t>(fields[2].integer(event)));
    }

    void enterFutex(const Event& event, const Field* fields)
    {
        m_tracker.enterFutex(event.pid, isLockWait(fields[0].integer(event), fields[1].integer(event)));
    }
    void leaveFutex(const Event& event, const Field* /*fields*/) { m_tracker.leaveFutex(event.pid); }

    const Recording& m_recording;
    TaskStateCode m_states;
    std::vector<TypeId> m_types;
    std::vector<Decoder> m_decoders;
    std::vector<std::optional<Cpu>> m_cpus;
    Tracker m_tracker;
    std::shared_ptr<const Schedule> m_schedule;
};

} // namespace

Plugin schedPlugin()
{
    return {.name = "sched",
            .description = "Who ran on each CPU, and the states of each task",
            .runsDuringLoad = true,
            .start = [](const Recording& recording) { return std::make_unique<SchedAnalysis>(recording); }};
}

} // namespace tracefin
