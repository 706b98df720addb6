#include "plugins/calls/call_builder.h"

namespace tracefin::calls {
namespace {

constexpr uint32_t kLastCalleesMask = CallBits::pack(CallBits::LastCallees, UINT8_MAX);

} // namespace

[[gnu::always_inline]] inline void CallBuilder::store(Level& level, const Span& call, Duration inCallees,
                                                      bool isOutermost)
{
    level.spans.append(m_arena, call);
    if (m_totals.areExact) {
        FunctionStats& stats = m_totals.stats[call.label];
        stats.addCall(call, m_thread, isOutermost, (call.detail & CallBits::Incomplete) == 0);
        addUp(stats.self, -inCallees);
    }
}

void CallBuilder::take(std::span<const Record> records)
{
    while (!records.empty()) {
        const size_t taken = takeRegular(records);
        if (taken < records.size())
            take(records[taken]);
        records = records.subspan(std::min(taken + 1, records.size()));
    }
}

// Whether a record is an entry or an exit cannot be predicted, so both do the same: they close the level's
// call and open another. Only an exit keeps the first, and only an entry the second.
size_t CallBuilder::takeRegular(std::span<const Record> records)
{
    struct Closed {
        Span span;
        Duration inCallees{};
        uint32_t level = 0;
        uint32_t othersRunning = 0;
    };
    thread_local std::array<Closed, kBatchSize> closed;
    Closed* nextClosed = closed.data();
    uint32_t* const running = m_totals.running.data();
    const std::span levels(m_levels);
    for (const Level& level : levels.first(m_openCount))
        ++running[slot(level.function)];

    uint32_t openCount = m_openCount;
    Timestamp now = m_now;
    size_t taken = 0;
    for (; taken < records.size() && records[taken].level < levels.size(); ++taken) {
        // All is read before the first store: a load waits for the address of each store before it.
        const auto [time, function, depth, bits, isExitFlag] = records[taken];
        Level& level = levels[depth];
        Level& caller = levels[depth - (depth > 0)];
        const Timestamp start = level.start;
        const Duration inCallees = level.inCallees;
        const Duration inCallersCallees = caller.inCallees;
        const uint32_t entryBits = level.bits;
        const uint32_t wereRunning = running[slot(function)];
        const uint32_t isExit = isExitFlag;
        const Duration duration = time - start;
        const uint32_t oddities =
            (raw(level.function) ^ raw(function)) | (entryBits & kLastCalleesMask) | (duration == 0ns);
        if (depth + isExit != openCount || time < now || oddities * isExit != 0) [[unlikely]]
            break;
        nextClosed->span.start = start;
        nextClosed->span.duration = duration;
        nextClosed->span.label = raw(function);
        nextClosed->span.detail = entryBits | bits;
        nextClosed->inCallees = inCallees;
        nextClosed->level = depth;
        nextClosed->othersRunning = running[slot(function)] = wereRunning + 1 - 2 * isExit;
        nextClosed += isExit;
        caller.inCallees = inCallersCallees + duration * isExit;
        level.start = level.earliest = now = time;
        level.function = function;
        level.bits = bits;
        level.inCallees = {};
        level.firstCallee = kDusk;
        openCount = depth + 1 - isExit;
    }
    m_openCount = openCount;
    m_now = now;

    for (const Level& level : levels.first(m_openCount))
        --running[slot(level.function)];
    for (const Closed& call : std::span(closed.data(), nextClosed))
        store(levels[call.level], call.span, call.inCallees, call.othersRunning == 0);
    m_lastEnd = nextClosed == closed.data() ? m_lastEnd : nextClosed[-1].span.end();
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
    level.inCallees = {};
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
    store(level, {start, end - start, raw(level.function), bits}, level.inCallees,
          m_totals.areExact && std::ranges::count(callers, level.function, &Level::function) == 0);
    m_lastEnd = end;
    m_now = std::max(m_now, end);
    if (callers.empty())
        return;

    Level& caller = callers.back();
    caller.inCallees += end - start;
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
