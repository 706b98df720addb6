#pragma once

#include "plugins/calls/user_calls.h"
#include "plugins/calls/worker_totals.h"

namespace tracefin::calls {

/// Pairs one thread's entries with its exits. Each record carries its level, so after anything odd (a fork,
/// an exec, a longjmp, lost records) the stack is put right by the next one.
class alignas(64) CallBuilder {
public:
    static constexpr uint32_t kMostLevels = 4096;

    struct Record {
        Timestamp time;
        FunctionId function{};
        uint32_t level = 0;
        uint32_t bits = 0;
        bool isExit = false;
    };

    CallBuilder(Arena& arena, Pid pid) : m_arena(arena), m_pid(pid) {}

    /// Before anything that may end a call. `worker` must have room for every function that is open.
    /// Its totals get the pid in place of a ThreadId, which is not known yet.
    void moveTo(WorkerTotals& worker) { m_worker = &worker; }

    uint32_t openCount() const { return m_openCount; }
    bool isEmpty() const { return m_levels.empty(); }
    bool hasTies() const { return m_hasTies; }
    FunctionId innermost() const
    {
        return m_openCount == 0 ? FunctionId::Unknown : m_levels[m_openCount - 1].function;
    }

    /// Takes this thread's entries and exits for as long as there is nothing odd about them, and returns how
    /// many those are. Their layout must be the usual one.
    size_t takeRegular(std::span<const Event* const> events, TypeId entryType);
    void take(const Record& record);
    /// For an exit that says when its call began. Its length is kept even if it has to be moved to fit.
    void leave(TimeRange range, FunctionId function, uint32_t level, uint32_t bits);
    /// The one that `take` or `leave` has just ended.
    const Span& lastCall() const { return m_lastCall; }
    /// Records are missing from here on.
    void lose();
    /// Ends what is open at `time` or the last record, with `bits`.
    std::vector<std::shared_ptr<const SpanList>> finish(Timestamp time, uint32_t bits);

private:
    /// With the call that is open on it.
    struct alignas(64) Level {
        Timestamp start;
        FunctionId function{};
        uint32_t bits = 0;
        /// Zero while no call is open.
        Duration inCallees{};
        /// It cannot be moved to before the one, or to after the other.
        Timestamp earliest = kMinTime;
        Timestamp firstCallee = kMaxTime;
        /// Of its last callee of no length.
        Timestamp lastInstant;

        SpanList spans;
    };

    struct Closed;

    FunctionId namesakeOf(const Level& level) const { return m_worker->namesakes[slot(level.function)]; }
    size_t pair(std::span<const Event* const> events, TypeId entryType, Closed*& into);
    void open(Timestamp time, FunctionId function, uint32_t bits);
    void settle(Timestamp time, uint32_t level);
    Level& levelFor(Timestamp time, FunctionId function, uint32_t level);
    void close(Timestamp end, uint32_t bits);
    void store(Level& level, const Span& call, bool isOutermost);

    Arena& m_arena;
    Pid m_pid;
    WorkerTotals* m_worker = nullptr;
    std::vector<Level> m_levels;
    uint32_t m_openCount = 0;
    Timestamp m_now = kMinTime;
    Timestamp m_lastEnd = kMinTime;
    Span m_lastCall;
    bool m_hasTies = false;
};

} // namespace tracefin::calls
