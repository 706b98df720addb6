#pragma once

#include "plugins/calls/user_calls.h"

namespace tracefin::calls {

/// The function table of a whole trace, summed up while its calls are at hand, which saves a pass over them.
struct RunningTotals {
    /// By function.
    std::vector<FunctionStats> stats;
    /// How many calls of each function are open in the thread at hand.
    std::vector<uint32_t> running;
    /// False after anything but entries and exits in pairs.
    bool areExact = true;

    void makeRoomFor(const Functions& functions)
    {
        stats.resize(functions.size());
        running.resize(functions.size());
    }
};

/// Pairs one thread's entries with its exits. Each record carries its level, so after anything odd (a fork,
/// an exec, a longjmp, lost records) the stack is put right by the next one.
class CallBuilder {
public:
    static constexpr uint32_t kMostLevels = 4096;

    struct Record {
        Timestamp time;
        FunctionId function{};
        uint32_t level = 0;
        uint32_t bits = 0;
        bool isExit = false;
    };

    /// `thread` is what the totals will call this one.
    CallBuilder(Arena& arena, RunningTotals& totals, ThreadId thread)
        : m_arena(arena), m_totals(totals), m_thread(thread)
    {
    }

    uint32_t openCount() const { return m_openCount; }
    bool isEmpty() const { return m_levels.empty(); }
    bool hasTies() const { return m_hasTies; }
    FunctionId innermost() const
    {
        return m_openCount == 0 ? FunctionId::Unknown : m_levels[m_openCount - 1].function;
    }

    /// Takes the notes of one thread's UserCalls for as long as there is nothing odd about them, and returns
    /// how many those are. `functions` is by their number. The totals must have room for every function.
    size_t takeRegular(std::span<const Note> notes, std::span<const FunctionId> functions);
    void take(const Record& record);
    /// For an exit that says when its call began. Its length is kept even if it has to be moved to fit.
    void leave(TimeRange range, FunctionId function, uint32_t level);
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
        Timestamp earliest = kDawn;
        Timestamp firstCallee = kDusk;
        /// Of its last callee of no length.
        Timestamp lastInstant;

        SpanList spans;
    };

    void open(Timestamp time, FunctionId function, uint32_t bits);
    void settle(Timestamp time, uint32_t level);
    Level& levelFor(Timestamp time, FunctionId function, uint32_t level);
    void close(Timestamp end, uint32_t bits);
    void store(Level& level, const Span& call, bool isOutermost);

    Arena& m_arena;
    RunningTotals& m_totals;
    ThreadId m_thread;
    std::vector<Level> m_levels;
    uint32_t m_openCount = 0;
    Timestamp m_now = kDawn;
    Timestamp m_lastEnd = kDawn;
    bool m_hasTies = false;
};

} // namespace tracefin::calls
