#include "plugins/calls/call_builder.h"

namespace tracefin::calls {
namespace {

constexpr uint32_t kLastCalleesMask = CallBits::pack(CallBits::LastCallees, UINT8_MAX);

} // namespace

[[gnu::always_inline]] inline void CallBuilder::store(Level& level, const Span& call, bool isOutermost)
{
    level.spans.append(m_arena, call);
    const Duration inCallees = std::exchange(level.inCallees, {});
    if (&level != m_levels.data())
        (&level - 1)->inCallees += call.duration;
    if (m_totals.areExact)
        m_totals.stats[call.label].addCall(call, m_thread, isOutermost,
                                           (call.detail & CallBits::Incomplete) == 0, inCallees);
}

// Whether a record is an entry or an exit cannot be predicted, so both do the same: they close the level's
// call and open another. Only an exit keeps the first, and only an entry the second.
[[gnu::flatten]] size_t CallBuilder::takeRegular(std::span<const Note> notes,
                                                 std::span<const FunctionId> functions)
{
    struct Closed {
        Timestamp start;
        const Note* exit;
        FunctionId function;
        uint32_t entryBits;
        uint64_t othersRunning;
    };
    // A function and its bits are moved and compared as one word.
    static_assert(offsetof(Level, bits) == offsetof(Level, function) + 4);
    constexpr uint64_t kMustMatch = uint64_t{kLastCalleesMask} << 32 | UINT32_MAX;
    constexpr size_t kBatchSize = 256;
    thread_local std::array<Closed, kBatchSize> closed;
    Closed* nextClosed = closed.data();
    uint32_t* const running = m_totals.running.data();
    const std::span levels(m_levels);
    for (const Level& level : levels.first(m_openCount))
        ++running[slot(level.function)];

    const StreamId stream = notes.front().stream;
    const Pid pid = notes.front().as<UserCall>().pid;
    uint64_t openCount = m_openCount;
    Timestamp now = m_now;
    const Note* note = notes.data();
    for (const Note* const end = note + std::min(notes.size(), kBatchSize); note < end; ++note) {
        __builtin_prefetch(note + 16); // Another core wrote them.
        const UserCall& call = UserCall::in(*note);
        const uint64_t isExit = note->kind - uint64_t{UserCall::Entry};
        if (isExit > 1 || note->stream != stream || call.pid != pid || note->time <= now ||
            call.depth + isExit != openCount || call.depth >= levels.size() ||
            call.function >= functions.size()) [[unlikely]]
            break;
        const uint64_t function = raw(functions[call.function]);
        Level& level = levels[call.depth];
        const auto opened = load<uint64_t>(&level.function);
        if (function == raw(FunctionId::Unknown) || ((opened ^ function) & kMustMatch & -isExit) != 0)
            [[unlikely]]
            break;
        nextClosed->start = std::exchange(level.start, now = note->time);
        nextClosed->exit = note;
        tracefin::store(&nextClosed->function, opened);
        tracefin::store(&level.function, uint64_t{call.bits} << 32 | function);
        const uint64_t step = 1 - 2 * isExit;
        nextClosed->othersRunning = running[function] += static_cast<uint32_t>(step);
        nextClosed += isExit;
        openCount += step;
    }

    for (const Closed& call : std::span(closed.data(), nextClosed)) {
        const UserCall& exit = UserCall::in(*call.exit);
        store(levels[exit.depth],
              {call.start, call.exit->time - call.start, raw(call.function), call.entryBits | exit.bits},
              call.othersRunning == 0);
    }
    for (Level& level : levels.first(openCount)) {
        --running[slot(level.function)];
        if (level.start > m_now) {
            level.earliest = level.start;
            level.firstCallee = kDusk;
        }
    }
    m_openCount = static_cast<uint32_t>(openCount);
    m_now = now;
    m_lastEnd = nextClosed == closed.data() ? m_lastEnd : nextClosed[-1].exit->time;
    return static_cast<size_t>(note - notes.data());
}

void CallBuilder::take(const Record& record)
{
    const Timestamp time = std::max(record.time, m_now);
    if (record.isExit) {
        levelFor(time, record.function, record.level);
        close(time, record.bits);
    } else if (record.level + 1 == m_openCount && innermost() == FunctionId::Unknown) {
        // An interrupt came after the kernel had begun the call, but before it had logged that.
        m_levels[record.level].function = record.function;
        m_levels[record.level].bits ^= CallBits::NoEntry | record.bits;
    } else {
        settle(time, record.level);
        open(time, record.function, record.bits);
        m_now = time;
    }
}

void CallBuilder::open(Timestamp time, FunctionId function, uint32_t bits)
{
    if (m_openCount == m_levels.size())
        m_levels.emplace_back();
    Level& level = m_levels[m_openCount++];
    level.start = time;
    level.function = function;
    level.bits = bits;
    level.earliest = m_lastEnd;
    level.firstCallee = kDusk;
}

/// Leaves exactly `level` calls open.
void CallBuilder::settle(Timestamp time, uint32_t level)
{
    m_totals.areExact &= level == m_openCount;
    while (m_openCount > level) {
        const bool exitWasLost = (m_levels[m_openCount - 1].bits & CallBits::CrossesLoss) != 0;
        close(exitWasLost ? m_now : time, exitWasLost ? CallBits::NoExit : CallBits::Abandoned);
    }
    while (m_openCount < level)
        open(std::max(time, m_lastEnd), FunctionId::Unknown, CallBits::NoEntry);
}

/// Makes the call that an exit belongs to the innermost.
CallBuilder::Level& CallBuilder::levelFor(Timestamp time, FunctionId function, uint32_t level)
{
    settle(time, level + 1);
    Level& call = m_levels[level];
    if (function == FunctionId::Unknown)
        return call;
    if (call.function != function && call.function != FunctionId::Unknown) {
        const bool isLanding = (call.bits & CallBits::CrossesLoss) == 0;
        settle(time, level);
        settle(time, level + 1);
        call.bits |= isLanding ? uint32_t{CallBits::Landing} : 0;
    }
    call.function = function;
    return call;
}

void CallBuilder::leave(TimeRange range, FunctionId function, uint32_t level)
{
    const bool isOpen =
        level < m_openCount && (function == FunctionId::Unknown || m_levels[level].function == function);
    Level& call = levelFor(std::max(isOpen ? range.end : range.start, m_now), function, level);
    call.start = std::min(std::max(range.start, call.earliest), call.firstCallee);
    if (call.bits & CallBits::NoEntry)
        call.bits = (call.bits & ~(CallBits::NoEntry | CallBits::Landing)) | CallBits::CrossesLoss;
    close(isOpen ? call.start + range.length() : range.end, 0);
}

void CallBuilder::close(Timestamp end, uint32_t bits)
{
    Level& level = m_levels[--m_openCount];
    const Timestamp start = std::min(level.start, level.firstCallee);
    end = std::max({end, start, m_lastEnd});
    bits = (bits | level.bits) & ~(level.lastInstant == end ? 0 : kLastCalleesMask);
    m_hasTies |= (bits & kLastCalleesMask) != 0;
    m_totals.areExact &= (bits & CallBits::Abandoned) == 0;
    const auto callers = std::span(m_levels).first(m_openCount);
    store(level, {start, end - start, raw(level.function), bits},
          m_totals.areExact && std::ranges::count(callers, level.function, &Level::function) == 0);
    m_lastEnd = end;
    m_now = std::max(m_now, end);
    if (callers.empty())
        return;

    Level& caller = callers.back();

    caller.firstCallee = std::min(caller.firstCallee, start);
    if (start == end) {
        const uint32_t earlier =
            caller.lastInstant == end ? CallBits::count(CallBits::LastCallees, caller.bits) : 0;
        caller.bits = (caller.bits & ~kLastCalleesMask) | CallBits::pack(CallBits::LastCallees, earlier + 1);
        caller.lastInstant = end;
    }
}

void CallBuilder::lose()
{
    for (Level& level : std::span(m_levels).first(m_openCount))
        level.bits |= CallBits::CrossesLoss;
}

std::vector<std::shared_ptr<const SpanList>> CallBuilder::finish(Timestamp time, uint32_t bits)
{
    while (m_openCount > 0)
        close(std::max(time, m_now), bits);
    std::vector<std::shared_ptr<const SpanList>> levels;
    for (Level& level : std::exchange(m_levels, {})) {
        level.spans.seal(m_arena);
        levels.push_back(std::make_shared<const SpanList>(std::move(level.spans)));
    }
    return levels;
}

} // namespace tracefin::calls
