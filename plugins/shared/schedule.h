#pragma once

#include "model/kernel/task_state.h"
#include "model/results/table.h"

#include <deque>

namespace tracefin::sched {

enum class State : uint8_t {
    /// Runnable after a wake-up.
    Woken,
    Preempted,
    Uninterruptible,
    Stopped,
    Unknown,
    Running,
    Sleeping,
    /// Before its birth or its first sign of life, or after its death.
    Absent,
};

std::string_view nameOf(State state);

struct Waker {
    enum Context : uint8_t { Task, HardIrq, SoftIrq };

    /// In an interrupt, this is merely who was interrupted.
    std::optional<ThreadId> thread;
    Context context = Task;

    uint32_t packed() const { return (thread ? raw(*thread) + 1 : 0) << 2 | context; }
    static Waker unpacked(uint32_t bits)
    {
        return {bits >> 2 ? std::optional(ThreadId{(bits >> 2) - 1}) : std::nullopt,
                static_cast<Context>(bits & 3)};
    }
};

/// A stretch of a thread's life in one state.
struct Phase {
    TimeRange range;
    State state = State::Absent;
    /// Where it runs, or ran next after waiting; otherwise where it ran last.
    Cpu cpu{};
    /// Events were lost meanwhile on a CPU that it involves.
    bool crossesLoss = false;
    /// It had not ended when the trace did.
    bool isOpen = false;
    /// Of a wake-up; or, from Schedule::phaseAt, who ended a sleep.
    Waker waker;

    bool isRunnable() const { return state == State::Woken || state == State::Preempted; }

    /// Waits are stored as spans, with all but the waker in the label.
    Span packed() const
    {
        const uint32_t label =
            static_cast<uint32_t>(cpu) << 5 | uint32_t{isOpen} << 4 | uint32_t{crossesLoss} << 3 | raw(state);
        return {range.start, range.length(), label, waker.packed()};
    }
    static Phase unpacked(const Span& span)
    {
        return {span.range(),
                static_cast<State>(span.label & 7),
                static_cast<Cpu>(span.label >> 5),
                (span.label & 8) != 0,
                (span.label & 16) != 0,
                Waker::unpacked(span.detail)};
    }
};

/// What is known of one thread. It sleeps wherever it neither runs nor waits, which saves storing that.
struct History {
    struct Priority {
        Timestamp since;
        int value = kDefaultPriority;
        /// Lent by a waiter for a lock that this thread holds.
        bool isBoost = false;
    };
    /// Until `time`, it waited in the queue of `from`.
    struct Move {
        Timestamp time;
        Cpu from;
    };
    struct FutexWait {
        Timestamp since;
        /// As opposed to a condition, a semaphore or a join.
        bool isLock = false;
    };
    /// The detail of a run whose switch-in is not in the trace.
    static constexpr uint32_t kFoundRunning = 1;

    /// Labelled with their CPU.
    SpanList runs;
    /// Packed phases.
    SpanList waits;
    /// From its first known state to its death, or to kMaxTime.
    TimeRange known{kMaxTime, kMaxTime};
    std::vector<Priority> priorities;
    std::vector<Move> moves;
    std::vector<FutexWait> futexWaits;
    std::optional<ThreadId> parent;
    /// When it began to exit, if that was recorded.
    Timestamp exit = kMaxTime;

    Priority priorityAt(Timestamp time) const;
};

/// Who ran when and where, and what everyone else was doing. The sched plugin shares this with others.
struct Schedule {
    /// A CPU's spans are labelled with the thread's id plus one, or with this. Idle time has no span.
    static constexpr uint32_t kUnknownRunner = 0;

    Arena arena;
    /// By CPU. Null for a CPU without switches.
    std::vector<std::unique_ptr<SpanList>> cpus;
    /// By ThreadId. Threads past the end were never scheduled.
    std::deque<History> threads;
    TimeRange range;
    bool hasWakeups = false;
    bool hasFutexCalls = false;

    const History& of(ThreadId thread) const;
    const SpanList* of(Cpu cpu) const { return slot(cpu) < cpus.size() ? cpus[slot(cpu)].get() : nullptr; }

    Phase phaseAt(ThreadId thread, Timestamp time) const;
    /// The wake-up that starts exactly then.
    std::optional<Phase> wakeupAt(ThreadId thread, Timestamp time) const;
    /// The phase cut where the thread was moved to another CPU's queue.
    std::vector<std::pair<Cpu, TimeRange>> queuesDuring(ThreadId thread, const Phase& phase) const;
    /// Visits, in time order, the waits for a CPU that start within the scope.
    void forEachDelay(ThreadId thread, const Scope& scope,
                      const std::function<void(const Phase&)>& visit) const;
    /// The scheduled threads within the scope.
    std::vector<ThreadId> threadsIn(const Scope& scope) const;
};

} // namespace tracefin::sched
