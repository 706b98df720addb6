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
    m_worker->totals[call.label].addCall(call, static_cast<ThreadId>(m_pid), isOutermost,
                                         (call.detail & CallBits::Incomplete) == 0, inCallees);
}

struct CallBuilder::Closed {
    Timestamp start;
    const Event* exit;
    FunctionId function;
    uint32_t entryBits;
    uint32_t level;
    uint32_t othersRunning;
};

// Whether a record is an entry or an exit cannot be predicted, so both do the same: they close the level's
// call and open another. Only an exit keeps the first, and only an entry the second.
// Not inlined, so that its state stays in registers: a load from the stack would wait for every store before
// it.
[[gnu::noinline]] size_t CallBuilder::pair(std::span<const Event* const> events, TypeId entryType,
                                           Closed*& into)
{
    // A type and a pid are compared as one word, and so are a function and its bits.
    static_assert(offsetof(Event, pid) == offsetof(Event, type) + 4);
    static_assert(offsetof(Level, bits) == offsetof(Level, function) + 4);
    constexpr uint64_t kMustMatch = uint64_t{kLastCalleesMask} << 32 | UINT32_MAX;
    const uint64_t headOfEntry = uint64_t{static_cast<uint32_t>(m_pid)} << 32 | raw(entryType);
    const std::span<const FunctionId> functions(m_worker->userFunctions);
    const FunctionId* const namesakes = m_worker->namesakes.data();
    uint32_t* const running = m_worker->running.data();
    const std::span levels(m_levels);
    uint64_t openCount = m_openCount;
    Timestamp now = m_now;
    Closed* closed = into;
    auto next = events.begin();
    for (; next != events.end(); ++next) {
        const Event& event = **next;
        const uint64_t isExit = load<uint64_t>(&event.type) - headOfEntry;
        if (isExit > 1 || event.size < UserCalls::kValuesAt || event.time <= now) [[unlikely]]
            break;
        const size_t depth = openCount - isExit;
        if (depth != load<uint16_t>(event.payload + UserCalls::kDepthAt) || depth >= levels.size())
            [[unlikely]]
            break;
        const size_t number = load<uint32_t>(event.payload + UserCalls::kFunctionAt);
        if (number >= functions.size()) [[unlikely]]
            break;
        const uint64_t function = raw(functions[number]);
        Level& level = levels[depth];
        const auto opened = load<uint64_t>(&level.function);
        if (function == raw(FunctionId::Unknown) || ((opened ^ function) & kMustMatch & -isExit) != 0)
            [[unlikely]]
            break;

        tracefin::store(&level.function, function);
        if (event.size > UserCalls::kValuesAt) [[unlikely]]
            level.bits = CallBits::HasArguments;
        now = event.time;
        closed->start = std::exchange(level.start, now);
        closed->exit = &event;
        tracefin::store(&closed->function, opened);
        closed->level = static_cast<uint32_t>(depth);
        closed->othersRunning = running[slot(namesakes[function])] += static_cast<uint32_t>(1 - 2 * isExit);
        closed += isExit;
        openCount = depth + 1 - isExit;
    }
    into = closed;
    m_openCount = static_cast<uint32_t>(openCount);
    m_now = now;
    return static_cast<size_t>(next - events.begin());
}

[[gnu::flatten]] size_t CallBuilder::takeRegular(std::span<const Event* const> events, TypeId entryType)
{
    constexpr size_t kBatchSize = 512;
    thread_local std::array<Closed, kBatchSize> closed;
    const std::span levels(m_levels);
    uint32_t* const running = m_worker->running.data();
    for (const Level& level : levels.first(m_openCount))
        ++running[slot(namesakeOf(level))];

    const Timestamp before = m_now;
    Closed* end = closed.data();
    const size_t taken = pair(events.first(std::min(events.size(), kBatchSize)), entryType, end);
    for (const Closed& call : std::span(closed.data(), end)) {
        const uint32_t exitBits = call.exit->size > UserCalls::kValuesAt ? uint32_t{CallBits::HasResult} : 0;
        store(levels[call.level],
              {call.start, call.exit->time - call.start, raw(call.function), call.entryBits | exitBits},
              call.othersRunning == 0);
    }
    for (Level& level : levels.first(m_openCount)) {
        --running[slot(namesakeOf(level))];
        if (level.start > before) {
            level.earliest = level.start;
            level.firstCallee = kMaxTime;
        }
    }
    m_lastEnd = end == closed.data() ? m_lastEnd : end[-1].exit->time;
    return taken;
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
    level.firstCallee = kMaxTime;
}

/// Leaves exactly `level` calls open.
void CallBuilder::settle(Timestamp time, uint32_t level)
{
    m_worker->totalsAreExact &= level == m_openCount;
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

void CallBuilder::leave(TimeRange range, FunctionId function, uint32_t level, uint32_t bits)
{
    const bool isOpen =
        level < m_openCount && (function == FunctionId::Unknown || m_levels[level].function == function);
    Level& call = levelFor(std::max(isOpen ? range.end : range.start, m_now), function, level);
    call.start = std::min(std::max(range.start, call.earliest), call.firstCallee);
    if (call.bits & CallBits::NoEntry)
        call.bits = (call.bits & ~(CallBits::NoEntry | CallBits::Landing)) | CallBits::CrossesLoss;
    close(isOpen ? call.start + range.length() : range.end, bits);
}

void CallBuilder::close(Timestamp end, uint32_t bits)
{
    Level& level = m_levels[--m_openCount];
    const Timestamp start = std::min(level.start, level.firstCallee);
    end = std::max({end, start, m_lastEnd});
    bits = (bits | level.bits) & ~(level.lastInstant == end ? 0 : kLastCalleesMask);
    m_hasTies |= (bits & kLastCalleesMask) != 0;
    m_worker->totalsAreExact &= (bits & CallBits::Abandoned) == 0;
    const auto callers = std::span(m_levels).first(m_openCount);
    m_lastCall = {start, end - start, raw(level.function), bits};
    store(level, m_lastCall,
          m_worker->totalsAreExact && std::ranges::none_of(callers, [&](const Level& caller) {
              return namesakeOf(caller) == namesakeOf(level);
          }));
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
