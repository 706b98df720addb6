#include "plugins/calls/call_difference.h"

#include "model/base/text.h"
#include "model/calls/call_text.h"
#include "model/query/time_ranges.h"
#include "model/symbols/lock_functions.h"

#include <fmt/core.h>

namespace tracefin::calls {
namespace {

constexpr size_t kMostOthers = 256;
constexpr size_t kMostPages = 1 << 14;
constexpr size_t kMostCallees = 1 << 20;

struct Share {
    Duration time{};
    int64_t calls = 0;
    uint32_t level = 0;
    /// Where its outermost call ends, so that recursion counts once.
    Timestamp until = kMinTime;
};

/// What some calls have called, at any depth, by namesake.
struct Profile {
    std::map<FunctionId, Share> callees;
    Duration asleep{};
    Duration preempted{};
    Duration total{};
    int64_t count = 0;
    size_t visited = 0;

    void add(const PlacedCall& own, const Functions& functions)
    {
        for (auto& [function, share] : callees)
            share.until = kMinTime;
        NestingCursor cursor(*own.thread, own.span.range(), false);
        for (Call call; cursor.next(call); ++visited) {
            if (call.level <= own.level)
                continue;
            Share& share = callees[functions.namesakes()[call.span.label]];
            ++share.calls;
            share.level = std::max(share.level, call.level);
            share.time += call.span.start >= share.until ? call.span.duration : 0ns;
            share.until = std::max(share.until, call.span.end());
        }
        asleep += own.thread->timeIn(FunctionId::Sleep, own.span.range());
        preempted += own.thread->timeIn(FunctionId::Preemption, own.span.range());
        total += own.span.duration;
        ++count;
    }
    template <typename Amount>
    Amount mean(Amount sum) const
    {
        return sum / std::max(count, int64_t{1});
    }
};

/// At the same level, first in its own thread. Each list is read outwards from the slow call's time.
std::vector<PlacedCall> othersLike(const PlacedCall& slow, const Calls& calls)
{
    const auto& namesakes = calls.functions.namesakes();
    std::vector<const ThreadCalls*> threads{slow.thread};
    for (const ThreadCalls& thread : calls.threads) {
        if (&thread != slow.thread && slow.level < thread.levels.size())
            threads.push_back(&thread);
    }
    std::vector<PlacedCall> others;
    SpanList::Unpacked buffer;
    size_t pages = 0;
    for (const ThreadCalls* thread : threads) {
        const SpanList& spans = *thread->levels[slow.level];
        const size_t middle = spans.pageFrom(slow.span.start);
        for (size_t step = 0;
             step < 2 * spans.pageCount() && others.size() < kMostOthers && pages < kMostPages; ++step) {
            const size_t page = step % 2 == 0 ? middle + step / 2 : middle - 1 - step / 2;
            if (page >= spans.pageCount())
                continue;
            ++pages;
            for (const Span& span : spans.unpack(page, buffer)) {
                if (namesakes[span.label] == namesakes[slow.span.label] && span != slow.span &&
                    !(span.detail & CallBits::Incomplete))
                    others.push_back({thread, slow.level, span});
            }
        }
    }
    return others;
}

/// Sizes and counts, as opposed to addresses.
std::optional<int64_t> amountIn(const std::string& value)
{
    const auto number = parseInteger(value);
    return number && *number >= 0 && *number <= INT32_MAX ? number : std::nullopt;
}

/// The first argument that is twice as large as in any other call, or differs where all others agree.
std::string oddArgument(const PlacedCall& slow, std::span<const PlacedCall> others, const Calls& calls,
                        const Trace& trace)
{
    constexpr size_t kFewestOthers = 4;
    const std::vector<Argument> own = CallText(trace, calls, *slow.thread).namedArguments(slow.span);
    std::vector<std::vector<std::string>> seen(own.size());
    for (const PlacedCall& other : others.first(own.empty() ? 0 : others.size())) {
        // An overload has other parameters.
        if (other.span.label != slow.span.label)
            continue;
        const auto theirs = CallText(trace, calls, *other.thread).namedArguments(other.span);
        for (size_t index = 0; theirs.size() == own.size() && index < own.size(); ++index)
            seen[index].push_back(theirs[index].value);
    }
    for (size_t index = 0; index < own.size() && seen[index].size() >= kFewestOthers; ++index) {
        const auto& [name, value] = own[index];
        const std::string largest = std::ranges::max(seen[index], {}, amountIn);
        const bool isAddress = (value.starts_with("0x") && !amountIn(value)) || value.starts_with('&');
        const bool allAgree = std::ranges::count(seen[index], largest) == std::ssize(seen[index]);
        const bool areAmounts =
            std::ranges::all_of(seen[index], [](const auto& each) { return amountIn(each).has_value(); });
        if (allAgree ? value != largest && !isAddress
                     : areAmounts && amountIn(value).value_or(0) / 2 > amountIn(largest)) {
            return fmt::format(" Its argument {} was {}, and {}{} in the {} around it.",
                               name.empty() ? std::to_string(index + 1) : name, value,
                               allAgree ? "" : "at most ", largest, counted(std::ssize(seen[index]), "call"));
        }
    }
    return {};
}

} // namespace

std::optional<PlacedCall> findCall(const Calls& calls, FunctionId function, const Place& place)
{
    for (const ThreadCalls& thread : calls.threads) {
        for (uint32_t level = 0; thread.thread == place.thread && level < thread.levels.size(); ++level) {
            const auto span = thread.levels[level]->at(middleOf(place.range));
            if (span && span->range() == place.range && calls.functions.namesakes()[span->label] == function)
                return PlacedCall{&thread, level, *span};
        }
    }
    return std::nullopt;
}

CallDifference differenceOf(const PlacedCall& slow, Duration excess, const Calls& calls, const Trace& trace)
{
    const std::vector<PlacedCall> others = othersLike(slow, calls);
    Profile own;
    Profile usual;
    own.add(slow, calls.functions);
    for (auto other = others.begin(); other != others.end() && usual.visited < kMostCallees; ++other)
        usual.add(*other, calls.functions);
    const auto usually = [&](Duration sum) {
        return others.empty() ? ""
               : sum == 0ns   ? ", and usually none"
                              : ", and usually " + formatDuration(usual.mean(sum));
    };

    CallDifference difference{.isMeantToWait = usual.asleep > usual.total / 2};
    const auto isLock = [&](FunctionId function) {
        const auto lock = lockFunctionNamed(calls.functions[function].name);
        return lock && lock->action <= LockFunction::TimesOut &&
               calls.functions[function].kind == Function::Library;
    };
    difference.isLockWait = isLock(FunctionId{slow.span.label});
    // The deepest callee that has most of the excess, and rather the user's own than a library's.
    std::optional<std::tuple<bool, uint32_t, std::string, FunctionId>> deepest;
    for (const auto& [function, share] : own.callees) {
        if (share.time - usual.mean(usual.callees[function].time) <= excess / 2)
            continue;
        difference.isLockWait |= isLock(function);
        const Function& callee = calls.functions[function];
        deepest = std::max(deepest, decltype(deepest)({callee.isMine(), share.level, callee.name, function}));
    }
    if (deepest) {
        const auto& [isMine, level, name, function] = *deepest;
        const Share& share = own.callees[function];
        const Share& theirs = usual.callees[function];
        difference.sentences =
            fmt::format(" {} of it was in {}{}.", formatDuration(share.time), name, usually(theirs.time));
        if (theirs.calls > 0 && share.calls > 2 * (usual.mean(theirs.calls) + 1))
            difference.sentences +=
                fmt::format(" That was called {} times, and usually {}.", withCommas(share.calls),
                            withCommas(usual.mean(theirs.calls + usual.count / 2)));
    }
    if (own.preempted > excess / 10)
        difference.sentences += fmt::format(" It was preempted for {}.", formatDuration(own.preempted));
    if (own.asleep - usual.mean(usual.asleep) > excess / 10)
        difference.sentences +=
            fmt::format(" It slept for {}{}.", formatDuration(own.asleep), usually(usual.asleep));
    difference.sentences += oddArgument(slow, others, calls, trace);
    return difference;
}

} // namespace tracefin::calls
