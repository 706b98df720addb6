#pragma once

#include "model/store/threads.h"
#include "plugins/sched/notes.h"
#include "plugins/sched/span_log.h"
#include "plugins/shared/schedule.h"
#include "plugins/shared/unknown_cpu.h"

namespace tracefin::sched {

/// Follows every thread and CPU through the scheduler's events, which come in time order.
///
/// Each has a current state and the time since when; a span is written when the state ends. Whatever the
/// events contradict (they may be lost, filtered or skewed) is written as unknown, so spans never overlap.
class Tracker {
public:
    Tracker(const Recording& recording, const Tags& tags);

    void begin(Timestamp start);
    void follow(std::span<const Note> notes);
    void setSpansAside() { m_log.setAside(); }
    void packSpans() { m_log.pack(); }

    /// Ends everything that is open.
    std::shared_ptr<Schedule> finish(Timestamp end);
    ThreadTable takeThreads() { return std::move(m_threads); }

private:
    static constexpr uint32_t kNoTag = UINT32_MAX;

    /// A thread's present.
    struct alignas(64) Life {
        History* history = nullptr;
        Timestamp since;
        ThreadId thread{};
        /// The last one that it was given in full.
        uint32_t tag = kNoTag;
        /// It was first seen being woken, so it may as well have been running.
        bool wakeupIsGuess = false;
        bool awaitsQueue = false;
        /// sched_waking came while it was still on its CPU.
        bool wokenEarly = false;
        bool crossesLoss = false;
        State state = State::Absent;
        bool isIdle = false;
        bool isDead = false;
        std::optional<bool> inFutexLock;
        Cpu cpu{};
        int priority = INT32_MIN;
        /// Packed.
        uint32_t waker = 0;
        /// How many names it had before a rename that may have been of another thread.
        std::optional<uint16_t> namesBeforeGuess;
    };
    struct alignas(64) Core {
        Life* idle = nullptr;
        Life* current = nullptr;
        /// Null until it has a switch.
        SpanList* spans = nullptr;
        /// Where its spans end so far.
        Timestamp since;
        /// Without a current thread: from when on the next switch tells who has been running.
        Timestamp blindUntil;
        Timestamp lastLoss = kMinTime;
        Cpu cpu{};
        /// Of the current run.
        uint32_t detail = 0;
    };

    /// The living thread with this pid; a new one if there is none.
    Life& lifeOf(Pid pid)
    {
        if (slot(pid) < m_pidCount && m_byPid[slot(pid)]) [[likely]]
            return *m_byPid[slot(pid)];
        return findOrAdd(pid);
    }
    /// Names change while a task runs, so only those of leaving ones replace a known name.
    Life& lifeOf(Mention mention, bool isLeaving = false)
    {
        Life& life = lifeOf(mention.pid);
        if (life.tag != mention.tag) [[unlikely]]
            applyTag(life, mention.tag, isLeaving);
        return life;
    }
    /// A CPU that an event names.
    Cpu knownCpu(Cpu cpu) { return slot(cpu) < m_coreCount ? cpu : addCores(cpu); }

    [[gnu::cold]] Cpu addCores(Cpu last);
    [[gnu::cold]] Life& findOrAdd(Pid pid);
    Life& add(Pid pid, Timestamp birth);
    Life*& holderOf(Pid pid);
    [[gnu::cold]] void applyTag(Life& life, uint32_t tag, bool replacesName);
    void setName(const Life& life, std::string_view name, Timestamp since);
    bool acceptsLeavingName(Life& life, std::string_view name);
    void recordPriority(Life& life, int priority);
    void followRare(const Note& note);
    void fork(const Birth& birth);
    void rename(const Renaming& renaming);
    void exec(Pid pid, Pid formerPid);
    void inheritPriority(const Inheritance& inheritance);

    Core& coreOf(const Life& life)
    {
        return life.cpu == kUnknownCpu ? ownCoreOf(life) : m_cores[slot(life.cpu)];
    }
    [[gnu::cold]] Core& ownCoreOf(const Life& life);
    [[gnu::cold]] void followWithoutCpu(const Note& note);
    void arrive(Life& life);
    void depart(Life& life, TaskState left);
    void handOver(const Switch& change, TaskState left);

    void switchTasks(Core& core, Life& previous, TaskState left, Life& next);
    void leave(Core& core, Life& life, TaskState left);
    /// sched_waking: the waker is known, the CPU not yet.
    void startWakeup(Life& life, Waker waker);
    /// sched_wakeup: the thread is in the queue of `target`.
    void finishWakeup(Life& life, Pid emitter, Waker::Context context, Cpu target);
    void migrate(Pid pid, Cpu to);
    void loseEvents(TimeRange gap);
    SpanList& spansOf(Core& core);
    [[gnu::cold, gnu::noinline]] void adopt(Core& core, Life& life);
    [[gnu::cold, gnu::noinline]] void waitFromBirth(Core& core, Life& life);
    void run(Core& core, Life& life, Timestamp since, bool foundRunning);
    void writeRun(Core& core, const Life& life);
    [[gnu::noinline]] void endRun(Core& core);
    static void dropRun(Core& core);
    void moveQueue(Life& life, Cpu to);
    bool hasLostEvents(const Life& life) const;
    void endWait(Life& life, Timestamp end, bool isOpen = false);
    void enter(Life& life, State state);
    void die(Life& life);

    const Recording& m_recording;
    const Tags& m_tags;
    std::shared_ptr<Schedule> m_schedule;
    SpanLog m_log{m_schedule->arena};
    ThreadTable m_threads;
    std::deque<Life> m_lives;
    /// By CPU.
    std::deque<Core> m_cores;
    std::unordered_map<ThreadId, std::pair<Core, SpanList>> m_ownCores;
    /// Null for a stream that has no CPU.
    std::vector<Core*> m_coreOfStream;
    /// Linux's pids are below 2^22; any others are in the map. Pid 0 has the current CPU's idle thread.
    std::vector<Life*> m_byPid{nullptr};
    std::unordered_map<Pid, Life*> m_byOddPid;
    // The sizes of m_cores and m_byPid, which every event would have to work out.
    size_t m_coreCount = 0;
    size_t m_pidCount = 1;

    Timestamp m_now;
    Core* m_core = nullptr;
    Timestamp m_lastLossAnywhere = kMinTime;
    bool m_hasWakeups = false;
    bool m_hasQueueEvents = false;
};

} // namespace tracefin::sched
