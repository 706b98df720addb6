#pragma once

// The interface of a cause. Each file in causes/ defines `Cause <file>Cause()`, and the build finds it.
//
// The critical path knows no cause. It shows each segment of a task's time to every cause, and a cause claims
// the parts that it has evidence for. The path clips the claims, and gives a part that is claimed twice to
// the higher rank. A cause keeps no state, and is called from any thread.
//
// Fewer events must make a claim vaguer, never wrong. If the events leave another reading, mark the claim as
// inferred, and list in `needs` what would settle it.

#include "plugins/latency/episodes.h"

namespace tracefin::latency {

/// Less than this is the scheduler's ordinary latency, which has no cause to name.
constexpr Duration kOrdinaryLatency = 100us;

/// A stretch of one thread's time in one state, and while it is runnable, in one CPU's queue.
struct Segment {
    TimeRange range;
    ThreadId thread{};
    Cpu cpu{};
    /// Whole, so it may reach beyond `range`.
    sched::Phase phase;
    /// It still sleeps, although its timer is due on `cpu`.
    bool isOverdue = false;
    /// Who had `cpu`. Empty for a sleep that is not overdue.
    std::vector<Holder> holders;
    /// Of a sleep.
    Waking waking;
    CallSite site;
    /// This sleep is like the thread's others.
    bool isUsual = false;
    /// Who waits for this thread; unset for the victim itself.
    std::optional<ThreadId> waiter;
    /// The most urgent of those before it on the path who wait for a lock.
    std::optional<ThreadId> lockWaiter;
    int priority = kDefaultPriority;
    /// Set if a tracer measured this wait.
    std::shared_ptr<const Measurement> measured;

    bool is(sched::State state) const { return phase.state == state && !isOverdue; }
    /// It needs nothing but its CPU to go on.
    bool awaitsCpu() const { return phase.isRunnable() || isOverdue; }
    /// A tracer is run to find delays that would otherwise pass for ordinary latency.
    Duration leastHoldUp() const { return measured ? kOrdinaryLatency / 5 : kOrdinaryLatency; }
    bool isAsleep() const { return is(sched::State::Sleeping) || is(sched::State::Uninterruptible); }
};

/// Whether the holder would have had the CPU before the segment's thread in any case.
inline bool outranks(const CauseInputs& inputs, const Holder& holder, const Segment& segment)
{
    return holder.kind == Holder::Task && inputs.priorityOf(holder) < std::min(segment.priority, 100);
}

struct Claim {
    TimeRange range;
    std::optional<ThreadId> blamed;
    /// Tells apart what else is blamed: which disk, lock or interrupt.
    uint64_t subject = 0;
    bool isInferred = false;
    /// The path goes on along this thread. The claim then holds only where that thread is not itself held up.
    std::optional<ThreadId> follow;
    bool isLock = false;
};

/// Events that would tell more.
struct Need {
    /// Globs. The advice is given only if the trace has none of them.
    std::string_view names;
    /// For trace-cmd.
    std::string_view arguments;
};
constexpr Need kWakeupEvents{"sched_waking sched_wakeup", "-e sched:sched_waking"};
constexpr Need kTimerEvents{"hrtimer_*", "-e 'timer:hrtimer_*'"};
constexpr Need kInterruptEvents{"irq_handler_* softirq_* ipi_entry local_timer_entry",
                                "-e irq -e irq_vectors"};
constexpr Need kSyscallEvents{"sys_enter", "-e raw_syscalls"};
constexpr Need kFutexEvents{"sys_enter sys_enter_futex*", "-e 'syscalls:sys_*_futex'"};
constexpr Need kBlockEvents{"block_rq_*", "-e 'block:block_rq_*'"};
constexpr Need kStacks{"kernel_stack sched_blocked_reason", "-e sched:sched_switch -R stacktrace"};

struct CauseText {
    /// For a step of the path: "behind hog-119".
    std::string detail;
    std::string sentence;
    /// What to do about it.
    std::string advice;
    /// The name of what is blamed, unless that is a task or nobody.
    std::string blamed;
    std::vector<Evidence> evidence;
    std::vector<std::string> stack;
    std::vector<Need> needs;
};

/// A cause's longest claim for one culprit, to be put into words.
struct Case {
    const CauseInputs& inputs;
    const Segment& segment;
    const Claim& claim;
    /// All the time that goes to this culprit: "19.964 ms (99%) of that".
    std::string amount;
    /// That is all of the time in question.
    bool isAll = false;

    /// The segment's thread, to start a sentence with or within one.
    std::string who() const { return segment.waiter ? label(segment.thread) : "It"; }
    std::string whom() const { return segment.waiter ? label(segment.thread) : "it"; }
    std::string label(ThreadId thread) const { return inputs.threads[thread].label(claim.range.end); }
    /// The blamed task with its priority.
    std::string culprit() const { return inputs.task(*claim.blamed, claim.range.start); }
    /// ", until a timer woke it", or nothing if the trace does not show the end of the sleep.
    std::string until() const
    {
        const Waking& waking = segment.waking;
        const std::string waker = waking.byTimer()   ? "a timer"
                                  : waking.interrupt ? waking.interrupt->label()
                                  : waking.task      ? label(*waking.task)
                                                     : "an interrupt";
        return waking.task || waking.byInterrupt ? ", until " + waker + " woke it" : "";
    }
    int cpu() const { return raw(segment.cpu); }
};

struct Cause {
    /// For scripts: "irqs_off". Several files may give the same.
    std::string name;
    /// The more specific cause has the higher rank. Below 1, it does not count as holding the thread up.
    int rank = 0;
    Ink ink = Ink::Blocked;
    void (*claim)(const CauseInputs&, const Segment&, std::vector<Claim>&) = nullptr;
    CauseText (*describe)(const Case&) = nullptr;
};

std::vector<Cause> knownCauses();

/// The entry with the largest value, or the end of an empty map.
template <typename Key, typename Amount>
auto largestIn(const std::map<Key, Amount>& amounts)
{
    return std::ranges::max_element(amounts, {}, [](const auto& entry) { return entry.second; });
}

/// Those of the events that were found.
inline std::vector<Evidence> evidenceOf(std::initializer_list<std::optional<LoggedEvent>> events)
{
    std::vector<Evidence> evidence;
    for (const auto& event : events) {
        if (event)
            evidence.push_back(event->evidence());
    }
    return evidence;
}

} // namespace tracefin::latency
