#pragma once

#include "model/calls/calls.h"

namespace tracefin::calls {

/// Pairs one thread's entries with its exits. Each record carries its level, so after anything odd (a fork,
/// an exec, a longjmp, lost records) the stack is put right by the next one.
class CallBuilder {
public:
    static constexpr uint32_t kMostLevels = 4096;

    explicit CallBuilder(Arena& arena) : m_arena(arena) {}

    uint32_t openCount() const { return m_openCount; }
    bool isEmpty() const { return m_levels.empty(); }

    void enter(Timestamp time, FunctionId function, uint32_t level, uint32_t bits = 0)
    {
        time = std::max(time, m_now);
        if (level != m_openCount || level >= m_levels.size()) [[unlikely]]
            settle(time, level);
        m_levels[m_openCount++].open = {time, m_lastEnd, kDusk, function, bits};
        m_now = time;
    }

    void leave(Timestamp time, FunctionId function, uint32_t level, uint32_t bits = 0)
    {
        if (level + 1 != m_openCount) [[unlikely]]
            return leaveOddly(time, function, level, bits);
        Level& top = m_levels[level];
        if (top.open.function != function || (top.open.bits | bits) > kPlainBits || time <= m_now)
            [[unlikely]]
            return leaveOddly(time, function, level, bits);
        top.spans.append(m_arena,
                         {top.open.start, time - top.open.start, raw(function), top.open.bits | bits});
        m_openCount = level;
        m_now = m_lastEnd = time;
    }

    /// For an exit that says when its call began. Its length is kept even if it has to be moved to fit.
    void leave(TimeRange range, FunctionId function, uint32_t level);
    /// Records are missing from here on.
    void lose();
    FunctionId innermost() const
    {
        return m_openCount == 0 ? FunctionId::Unknown : m_levels[m_openCount - 1].open.function;
    }
    /// Ends what is open at `time` or the last record, with `bits`.
    std::vector<std::shared_ptr<const SpanList>> finish(Timestamp time, uint32_t bits);

private:
    /// Above this, the counts begin.
    static constexpr uint32_t kPlainBits = 0xff;

    struct Frame {
        Timestamp start;
        /// It cannot be moved to before the one, or to after the other.
        Timestamp earliest;
        Timestamp firstCallee;
        FunctionId function{};
        uint32_t bits = 0;
    };
    struct Level {
        Frame open;
        /// Of the open call's last callee of no length.
        Timestamp lastInstant;
        SpanList spans;
    };

    void settle(Timestamp time, uint32_t level);
    Frame& frameFor(Timestamp time, FunctionId function, uint32_t level);
    void leaveOddly(Timestamp time, FunctionId function, uint32_t level, uint32_t bits);
    void close(Timestamp end, uint32_t bits);

    Arena& m_arena;
    std::vector<Level> m_levels;
    uint32_t m_openCount = 0;
    Timestamp m_now = kDawn;
    Timestamp m_lastEnd = kDawn;
};

} // namespace tracefin::calls
