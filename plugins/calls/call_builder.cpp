#include "plugins/calls/call_builder.h"

namespace tracefin::calls {

/// Leaves exactly `level` calls open.
void CallBuilder::settle(Timestamp time, uint32_t level)
{
    if (level >= m_levels.size())
        m_levels.resize(level + 1);
    while (m_openCount > level) {
        const bool exitWasLost = (m_levels[m_openCount - 1].open.bits & CallBits::CrossesLoss) != 0;
        close(exitWasLost ? m_now : time, exitWasLost ? CallBits::NoExit : CallBits::Abandoned);
    }
    for (time = std::max(time, m_lastEnd); m_openCount < level; ++m_openCount)
        m_levels[m_openCount].open = {time, m_lastEnd, kDusk, FunctionId::Unknown, CallBits::NoEntry};
}

/// Makes the call that an exit belongs to the innermost.
CallBuilder::Frame& CallBuilder::frameFor(Timestamp time, FunctionId function, uint32_t level)
{
    settle(time, level + 1);
    Frame& frame = m_levels[level].open;
    if (frame.function != function && frame.function != FunctionId::Unknown &&
        function != FunctionId::Unknown) {
        const bool isLanding = (frame.bits & CallBits::CrossesLoss) == 0;
        settle(time, level);
        settle(time, level + 1);
        frame.bits |= isLanding ? uint32_t{CallBits::Landing} : 0;
    }
    if (function != FunctionId::Unknown)
        frame.function = function;
    return frame;
}

void CallBuilder::leaveOddly(Timestamp time, FunctionId function, uint32_t level, uint32_t bits)
{
    time = std::max(time, m_now);
    frameFor(time, function, level);
    close(time, bits);
}

void CallBuilder::leave(TimeRange range, FunctionId function, uint32_t level)
{
    const bool isOpen =
        level < m_openCount && (function == FunctionId::Unknown || m_levels[level].open.function == function);
    Frame& frame = frameFor(isOpen ? range.end : std::max(range.start, m_now), function, level);
    frame.start = std::min(std::max(range.start, frame.earliest), frame.firstCallee);
    if (frame.bits & CallBits::NoEntry)
        frame.bits = (frame.bits & ~(CallBits::NoEntry | CallBits::Landing)) | CallBits::CrossesLoss;
    close(frame.start + range.length(), 0);
}

void CallBuilder::close(Timestamp end, uint32_t bits)
{
    Level& level = m_levels[--m_openCount];
    const Timestamp start = std::min(level.open.start, level.open.firstCallee);
    end = std::max({end, start, m_lastEnd});
    bits |= level.open.bits;
    if (level.lastInstant != end)
        bits &= ~CallBits::pack(CallBits::LastCallees, UINT8_MAX);
    level.spans.append(m_arena, {start, end - start, raw(level.open.function), bits});
    m_lastEnd = end;
    m_now = std::max(m_now, end);
    if (m_openCount == 0)
        return;

    Level& caller = m_levels[m_openCount - 1];
    caller.open.firstCallee = std::min(caller.open.firstCallee, start);
    if (start == end) {
        const uint32_t earlier =
            caller.lastInstant == end ? CallBits::count(CallBits::LastCallees, caller.open.bits) : 0;
        caller.open.bits &= ~CallBits::pack(CallBits::LastCallees, UINT8_MAX);
        caller.open.bits |= CallBits::pack(CallBits::LastCallees, earlier + 1);
        caller.lastInstant = end;
    }
}

void CallBuilder::lose()
{
    for (uint32_t level = 0; level < m_openCount; ++level)
        m_levels[level].open.bits |= CallBits::CrossesLoss;
}

std::vector<std::shared_ptr<const SpanList>> CallBuilder::finish(Timestamp time, uint32_t bits)
{
    while (m_openCount > 0)
        close(std::max(time, m_now), bits);
    std::vector<std::shared_ptr<const SpanList>> levels;
    for (Level& level : m_levels) {
        level.spans.seal(m_arena);
        if (!level.spans.empty())
            levels.push_back(std::make_shared<const SpanList>(std::move(level.spans)));
    }
    return levels;
}

} // namespace tracefin::calls
