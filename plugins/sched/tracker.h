#pragma once

#include "model/store/threads.h"
#include "plugins/sched/notes.h"
#include "plugins/sched/schedule.h"
#include "plugins/sched/span_log.h"

namespace tracefin::sched {

/// Follows every thread and CPU through the scheduler's events, which come in time order.
///
/// Each has a current state and the time since when; a span is written when the state ends. Whatever the
/// events contradict (they may be lost, filtered or skewed) is written as unknown, so spans never overlap.
class Tracker {
public:
    Tracker(const Recording& recording, const Tags& tags);

    void begin(Timestamp start) { m_schedule->range.start = start; }
    void follow(std::span<const Note> notes);
    void setSpansAside() { m_log.setAside(); }
    void packSpans() { m_log.pack(); }

    /// Ends everything that is open.
    std::shared_ptr<const Schedule> finish(Timestamp end);
    ThreadTable takeThreads() { return std::move(m_threads); }

private:
    static constexpr ThreadId kNobody{UINT32_MAX};
    static constexpr Cpu kNoCpu{-1};
    static constexpr uint32_t kNoTag = UINT32_MAX;

    /// A thread's present.
    struct alignas(64) Life {
        History* history = nullptr;
        Timestamp since;
        State state = State::Absent;
        bool isIdle = false;
        bool isDead = false;
        /// It was first seen being woken, so it may as well have been running.
        bool wakeupIsGuess = false;
        bool awaitsQueue = false;
        /// sched_waking came while it was still on its CPU.
        bool wokenEarly = false;
        bool crossesLoss = false;
        std::optional<bool> inFutexLock;
        Cpu cpu{};
        int priority = INT32_MIN;
        Waker waker;
        /// The last one that it was given in full.
        uint32_t tag = kNoTag;
    };
    struct alignas(64) Core {
        ThreadId idle = kNobody;
        ThreadId current = kNobody;
        /// Where its spans end so far.
        Timestamp since;
        /// Without a current thread: from when on the next switch tells who has been running.
        Timestamp blindUntil;
        Timestamp lastLoss = kDawn;
        bool foundRunning = false;
    };

    /// The living thread with this pid; a new one if there is none.
    ThreadId threadOf(Pid pid)
    {
        if (slot(pid) < m_byPid.size() && m_byPid[slot(pid)] != kNobody) [[likely]]
            return m_byPid[slot(pid)];
        return findOrAdd(pid);
    }
    /// Names change while a task runs, so only those of leaving ones replace a known name.
    ThreadId threadOf(Mention mention, bool isLeaving = false)
    {
        const ThreadId thread = threadOf(mention.pid);
        if (m_lives[slot(thread)].tag != mention.tag) [[unlikely]]
            applyTag(thread, mention.tag, isLeaving);
        return thread;
    }

    Life& lifeOf(Pid pid)
    {
        const ThreadId thread = threadOf(pid);
        return m_lives[slot(thread)];
    }

    [[gnu::cold]] void addCores(Cpu last);
    [[gnu::cold]] ThreadId findOrAdd(Pid pid);
    ThreadId add(Pid pid, Timestamp birth);
    ThreadId& holderOf(Pid pid);
    [[gnu::cold]] void applyTag(ThreadId thread, uint32_t tag, bool replacesName);
    void setName(ThreadId thread, std::string_view name, Timestamp since);
    void notePriority(ThreadId thread, int priority);
    void followRare(const Note& note);
    void fork(const Birth& birth);
    void rename(const Renaming& renaming);
    void exec(Pid pid, Pid formerPid);
    void inheritPriority(const Inheritance& inheritance);

    void switchTasks(ThreadId previous, TaskState left, ThreadId next);
    /// sched_waking: the waker is known, the CPU not yet.
    void startWakeup(ThreadId thread, Waker waker);
    /// sched_wakeup: the thread is in the queue of `target`.
    void finishWakeup(ThreadId thread, Pid emitter, Waker::Context context, Cpu target);
    void migrate(Pid pid, Cpu to);
    void loseEvents(TimeRange gap);
    SpanList& spansOf(Cpu cpu);
    [[gnu::cold, gnu::noinline]] void adopt(ThreadId thread);
    void run(ThreadId thread, Timestamp since, bool foundRunning);
    void endRun(Cpu cpu);
    void dropRun(Cpu cpu);
    void moveQueue(Life& life, Cpu to);
    void endWait(Life& life, Timestamp end, bool isOpen = false);
    void enter(Life& life, State state);
    void die(ThreadId thread);

    const Tags& m_tags;
    /// kNoCpu for a stream that has none.
    std::vector<Cpu> m_cpuOfStream;
    std::shared_ptr<Schedule> m_schedule;
    SpanLog m_log{m_schedule->arena};
    ThreadTable m_threads;
    std::vector<Life> m_lives;
    std::vector<Core> m_cores;
    /// Linux's pids are below 2^22; any others are in the map. Pid 0 has the current CPU's idle thread.
    std::vector<ThreadId> m_byPid{kNobody};
    std::unordered_map<Pid, ThreadId> m_byOddPid;
    Timestamp m_now;
    Cpu m_cpu{};
    Timestamp m_lastLossAnywhere = kDawn;
    bool m_hasQueueEvents = false;
};

} // namespace tracefin::sched
