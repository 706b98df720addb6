#pragma once

// What is known of a trace when a cause is looked for, and the questions about it that many causes share.

#include "model/query/time_ranges.h"
#include "plugins/latency/event_log.h"
#include "plugins/latency/timers.h"
#include "plugins/shared/task_labels.h"
#include "plugins/shared/tracer_samples.h"

namespace tracefin::latency {

/// Who had a CPU for a while. Interrupts are not taken out.
struct Holder {
    enum Kind : uint8_t { Task, Idle, Unknown };

    TimeRange range;
    Kind kind = Unknown;
    ThreadId thread{};
};

/// What ended a sleep.
struct Waking {
    /// Unset if an interrupt did, or nothing that the trace shows.
    std::optional<ThreadId> task;
    /// That task may merely have been interrupted by the real waker.
    bool isDoubtful = false;
    bool byInterrupt = false;
    /// Either may be null, even so.
    const irq::Source* interrupt = nullptr;
    const TimerWakeup* timer = nullptr;
    std::optional<Cpu> cpu;

    bool byTimer() const { return timer || (interrupt && interrupt->isTimer); }
};

/// Where in the kernel a task was.
struct CallSite {
    /// Innermost first, without the tracer's and the scheduler's own frames.
    std::vector<std::string> stack;
    /// From a stack or from sched_blocked_reason, the kernel says that it waits for I/O.
    bool isIoWait = false;
    /// Its entry. Unset outside of one, and if system calls were not recorded.
    std::optional<LoggedEvent> syscall;
    std::string syscallName;
    /// It was outside of any system call.
    bool isAfterSyscall = false;
    std::vector<Evidence> evidence;

    /// "fsync()", or "system call 74" if the machine is not known.
    std::string call() const
    {
        return syscallName + (syscallName.find(' ') == std::string::npos ? "()" : "");
    }
    /// Whether a frame matches one of these globs.
    bool hasFrame(std::span<const char* const> globs) const;
    /// " in jbd2_log_wait_commit under fsync()", or as much of that as is known.
    /// Frames that match `skipped` are too general to name.
    std::string words(std::span<const char* const> skipped = {}) const;
};

/// Immutable, and so thread-safe.
class CauseInputs {
public:
    CauseInputs(const Document& source, Progress& progress);

    const Document& document;
    const sched::TaskLabels labels;
    const sched::Schedule& schedule;
    /// Null if no latency tracer ran.
    const std::shared_ptr<const tracers::Samples> samples;
    /// From the events of handlers, or else from the noise that a tracer saw.
    const irq::Interrupts& interrupts;
    const ThreadTable& threads;
    const EventLog events;
    const Timers timers;
    /// Whether events say if they happened in an interrupt.
    const bool hasContextFlags;
    /// Whether the functions of timers have names.
    const bool hasSymbols;
    /// Those with switches.
    std::vector<Cpu> cpus;

    Pid pidOf(ThreadId thread) const { return threads[thread].pid; }
    bool isNamed(ThreadId thread, std::string_view prefix) const
    {
        return threads[thread].name().starts_with(prefix);
    }
    /// The kernel's per-CPU helpers, such as migration/1. Their priority is high, but nobody's deadline hangs
    /// on them.
    bool isHousekeeper(ThreadId thread) const;
    /// A thread that runs interrupt handlers. What it wakes was waiting for the device, not for the thread.
    bool isHandlerThread(ThreadId thread) const { return m_isHandlerThread[slot(thread)]; }
    int priorityAt(ThreadId thread, Timestamp time) const
    {
        return schedule.of(thread).priorityAt(time).value;
    }
    /// A task can change its priority while it runs, and the trace shows that only when it leaves the CPU.
    /// This is the end of the run if it is more urgent then, and otherwise `time`.
    Timestamp mostUrgentMoment(ThreadId thread, Timestamp time) const;
    int priorityOf(const Holder& holder) const
    {
        return priorityAt(holder.thread, mostUrgentMoment(holder.thread, holder.range.start));
    }
    /// "hog-119 (FIFO 99)"
    std::string task(ThreadId thread, Timestamp time) const;

    /// They cover `range` without holes.
    std::vector<Holder> holdersOf(Cpu cpu, TimeRange range) const;
    Holder holderAt(Cpu cpu, Timestamp time) const { return holdersOf(cpu, {time, time + 1ns}).front(); }
    Waking wakingOf(ThreadId thread, const sched::Phase& sleep) const;
    /// Whether `waiter` woke `other` in its last run before `time`, as a client does with its server.
    bool hasAsked(ThreadId waiter, ThreadId other, Timestamp time) const;
    /// The last of these events that the thread emitted up to `time`.
    std::optional<LoggedEvent> lastOf(ThreadId thread, std::string_view names, Timestamp time,
                                      Duration lookBack = 2s) const;
    /// Where a thread was at `time`, as far as its system calls tell.
    CallSite siteAt(ThreadId thread, Timestamp time) const;
    /// Where it went to sleep.
    CallSite siteOf(ThreadId thread, const sched::Phase& sleep) const;
    /// The frames of a kernel_stack, or of a perf event's call chain.
    std::vector<std::string> stackOf(const LoggedEvent& event) const;

private:
    std::vector<bool> m_isHandlerThread;
    std::map<int64_t, std::string> m_syscallNames;
};

} // namespace tracefin::latency
