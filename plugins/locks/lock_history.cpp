#include "plugins/locks/lock_history.h"

#include "model/base/parallel.h"
#include "model/base/text.h"
#include "model/calls/call_text.h"
#include "model/document/document.h"
#include "model/symbols/frame.h"

#include <ranges>

namespace tracefin::locks {
namespace {

using ByName = std::map<std::string, std::vector<Acquisition>, std::less<>>;

/// Pairs one thread's locks with its unlocks.
class ThreadReader {
public:
    ThreadReader(const Trace& trace, const Calls& calls, const ThreadCalls& thread)
        : m_text(trace, calls, thread), m_thread(thread)
    {
    }

    ByName read(std::span<const std::optional<LockFunction>> functions)
    {
        NestingCursor cursor(m_thread, {}, false);
        for (Call call; cursor.next(call);) {
            if (const auto& function = functions[call.span.label]) {
                take(call, *function);
                // With --nest-libcall, a C++ wait holds the C one.
                cursor.skipCallees(call);
            }
        }
        // Without a result or an unlock, nothing shows that a try has succeeded.
        for (const Open& open : m_open)
            open.acquisition().hold.end =
                open.isDoubtful ? open.acquisition().hold.start : m_thread.range().end;
        return std::move(m_locks);
    }

private:
    struct Open {
        ByName::value_type* lock = nullptr;
        size_t index = 0;
        bool isDoubtful = false;

        Acquisition& acquisition() const { return lock->second[index]; }
    };

    void take(const Call& call, LockFunction function)
    {
        const std::string arguments = m_text.arguments(call.span);
        const bool lends = function.action == LockFunction::Lends;
        std::string_view rest = lends ? after(arguments, ", ") : arguments;
        std::string_view name = takeUntil(rest, ',');
        name.remove_prefix(name.starts_with('&') ? 1 : 0);
        if (!lends && function.action != LockFunction::Releases)
            return acquire(call, name, function);

        // std::condition_variable does not say which lock it lends, but that is the one taken last.
        const auto held = std::ranges::find_if(m_open | std::views::reverse, [&](const Open& open) {
            return open.lock->first == name || (lends && name.empty());
        });
        if (held == m_open.rend())
            return;
        const Open open = *held;
        m_open.erase(std::prev(held.base()));
        open.acquisition().hold.end = call.span.start;
        open.acquisition().isReleased = true;
        if (lends && !call.is(CallBits::NoExit))
            acquire(call, open.lock->first, function);
    }

    void acquire(const Call& call, std::string_view name, LockFunction function)
    {
        auto lock = m_locks.find(name);
        if (lock == m_locks.end())
            lock = m_locks.try_emplace(std::string(name)).first;
        const Timestamp end = call.span.end();
        lock->second.push_back({.thread = &m_thread,
                                .call = call.span.range(),
                                .hold = {end, end},
                                .isShared = function.isShared,
                                .action = function.action});
        const bool tries =
            function.action == LockFunction::Tries || function.action == LockFunction::TimesOut;
        const std::string result = tries ? m_text.result(call.span) : "0";
        if (!name.empty() && !call.is(CallBits::NoExit) && (result.empty() || result == "0"))
            m_open.push_back({&*lock, lock->second.size() - 1, result.empty()});
    }

    CallText m_text;
    const ThreadCalls& m_thread;
    ByName m_locks;
    std::vector<Open> m_open;
};

/// The holds by their starts. One that another thread's contradicts has lost its unlock, and ends there.
std::vector<Acquisition*> holdsOf(Lock& lock)
{
    std::vector<Acquisition*> holds;
    for (Acquisition& each : lock.acquisitions) {
        if (!each.hold.empty())
            holds.push_back(&each);
    }
    std::ranges::stable_sort(holds, {}, [](const Acquisition* each) { return each->hold.start; });
    std::vector<Acquisition*> open;
    for (Acquisition* next : holds) {
        for (Acquisition* earlier : open) {
            if (earlier->hold.end > next->hold.start && earlier->thread != next->thread &&
                !(earlier->isShared && next->isShared)) {
                earlier->hold.end = next->hold.start;
                earlier->isReleased = false;
            }
        }
        // Holds that are never seen to end would pile up; of one thread's, the first says enough.
        std::erase_if(open, [&](const Acquisition* each) { return each->hold.end <= next->hold.start; });
        if (std::ranges::count(open, next->thread, &Acquisition::thread) == 0)
            open.push_back(next);
        else
            next->hold.end = next->isReleased ? next->hold.end : next->hold.start;
    }
    return holds;
}

void findWaits(Lock& lock, bool knowsOffCpuTime)
{
    // Uncontended, a lock takes well under this, also with the tracer's own cost.
    constexpr Duration kLongestFreeLock = 100us;
    std::ranges::stable_sort(lock.acquisitions, {}, [](const Acquisition& each) { return each.call.start; });
    const std::vector<Acquisition*> holds = holdsOf(lock);
    std::vector<Timestamp> reached;
    reached.reserve(holds.size());
    for (const Acquisition* each : holds)
        reached.push_back(std::max(each->hold.end, reached.empty() ? kMinTime : reached.back()));

    for (const Acquisition& own : lock.acquisitions) {
        Wait wait{&own};
        Timestamp now = own.call.start;
        for (auto hold = holds.begin() + (std::ranges::upper_bound(reached, now) - reached.begin());
             own.mayWait() && hold != holds.end() && (*hold)->hold.start < own.call.end; ++hold) {
            const TimeRange range = (*hold)->hold.clippedTo({now, own.call.end});
            if (!range.empty() && (*hold)->thread != own.thread && !((*hold)->isShared && own.isShared)) {
                wait.holdings.push_back({range, *hold});
                now = range.end;
            }
        }
        const bool isWait = !lock.name.empty() ? !wait.holdings.empty()
                            : knowsOffCpuTime  ? own.thread->timeIn(FunctionId::Sleep, own.call) > 0ns
                                               : wait.length() > kLongestFreeLock;
        // A thread that was preempted on its way in has not waited for whoever came by meanwhile.
        if (isWait && own.mayWait() &&
            own.thread->timeIn(FunctionId::Preemption, own.call) <= wait.length() / 2)
            lock.waits.push_back(std::move(wait));
    }
}

} // namespace

Duration Wait::held(const ThreadCalls* by) const
{
    Duration total{};
    for (const Holding& each : holdings)
        total += !by || each.holder->thread == by ? each.range.length() : 0ns;
    return total;
}

const Holding& Wait::longest() const
{
    std::map<const ThreadCalls*, Duration> totals;
    for (const Holding& each : holdings)
        totals[each.holder->thread] += each.range.length();
    return *std::ranges::max_element(holdings, {}, [&](const Holding& each) {
        return std::pair(totals[each.holder->thread], each.range.length());
    });
}

LockHistory::LockHistory(std::shared_ptr<const Calls> recorded, const Document& document)
    : calls(std::move(recorded))
{
    std::vector<std::optional<LockFunction>> functions(calls->functions.size());
    for (uint32_t id = 0; id < functions.size(); ++id) {
        if (const Function& function = calls->functions[FunctionId{id}]; function.kind == Function::Library)
            functions[id] = lockFunctionNamed(function.name);
    }
    if (std::ranges::none_of(functions, &std::optional<LockFunction>::has_value))
        return;
    std::vector<ByName> byThread(calls->threads.size());
    parallelFor(byThread.size(), [&](size_t index) {
        byThread[index] = ThreadReader(document.trace(), *calls, calls->threads[index]).read(functions);
    });
    // An address means something within one process only.
    std::map<std::pair<Pid, std::string>, std::vector<Acquisition>> merged;
    for (size_t index = 0; index < byThread.size(); ++index) {
        const Thread& thread = document.threads()[calls->threads[index].thread];
        for (const auto& [name, own] : std::exchange(byThread[index], {}))
            std::ranges::copy(own, std::back_inserter(merged[{thread.process.value_or(thread.pid), name}]));
    }
    for (auto& [key, acquisitions] : merged)
        locks.push_back({key.second, key.first, std::move(acquisitions)});
    parallelFor(locks.size(),
                [&, isKnown = calls->knowsOffCpuTime()](size_t index) { findWaits(locks[index], isKnown); });
}

std::string LockHistory::functionAt(const ThreadCalls& thread, TimeRange range) const
{
    const std::vector<FunctionId> own = ownFunctionsDuring(*calls, thread, range);
    if (own.empty())
        return {};
    const Function& function = calls->functions[own.front()];
    return function.name +
           (function.hasSourceLine() ? " (" + std::string(baseName(function.origin)) + ')' : "");
}

std::string LockHistory::doing(const Holding& holding) const
{
    const std::string state = holding.isMostly(FunctionId::Sleep)        ? "asleep"
                              : holding.isMostly(FunctionId::Preemption) ? "preempted"
                                                                         : "";
    const std::string function = functionAt(*holding.holder->thread, holding.range);
    return function.empty() ? state : state + (state.empty() ? "in " : " in ") + function;
}

} // namespace tracefin::locks
