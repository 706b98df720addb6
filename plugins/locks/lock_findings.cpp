#include "plugins/locks/lock_findings.h"

#include "model/base/text.h"

#include <fmt/core.h>

#include <queue>

namespace tracefin::locks {
namespace {

/// As for a slow call.
constexpr Duration kLeastWait = 250us;
constexpr size_t kMostFindings = 8;
constexpr size_t kMostIncidents = 1000;

/// How many of the waits, which are in the order of their starts, went on at once.
size_t longestQueue(std::span<const Wait* const> waits)
{
    std::priority_queue<Timestamp, std::vector<Timestamp>, std::greater<>> ends;
    size_t most = 0;
    for (const Wait* wait : waits) {
        while (!ends.empty() && ends.top() <= wait->own->call.start)
            ends.pop();
        ends.push(wait->own->call.end);
        most = std::max(most, ends.size());
    }
    return most;
}

/// Gives each nanosecond of the wait to a holder, or to nobody.
void account(const LockHistory& history, const Wait& wait, const ThreadTable& threads, Explanation& why)
{
    const auto add = [&](const PathStep& step, std::optional<ThreadId> thread, const std::string& name) {
        if (step.range.empty())
            return;
        why.path.push_back(step);

        auto culprit = std::ranges::find(why.culprits, thread, &Culprit::thread);
        if (culprit == why.culprits.end())
            culprit = why.culprits.insert(
                culprit,
                {.kind = thread ? "task" : "unknown", .name = name, .thread = thread, .look = step.look});
        culprit->time += step.range.length();
    };
    const auto addRest = [&](TimeRange range) {
        const char* words = wait.holdings.empty() ? "holder not recorded" : "handing the lock over";
        add({range, wait.own->thread->thread, {}, "waiting", "unknown", words, {Ink::Unknown}, true},
            std::nullopt, words);
    };
    const ThreadId blamed = (wait.holdings.empty() ? wait.own : wait.longest().holder)->thread->thread;
    Timestamp now = wait.own->call.start;
    for (const Holding& holding : wait.holdings) {
        const ThreadId holder = holding.holder->thread->thread;
        const std::string doing = history.doing(holding);
        addRest({now, holding.range.start});
        // Holders follow each other, and do not wait for each other, so only the main one is on the path.
        add({holding.range,
             holder == blamed ? std::optional(holder) : std::nullopt,
             {},
             "waiting",
             "user_lock",
             "lock of " + threads[holder].label(holding.range.end) + (doing.empty() ? "" : ", " + doing),
             {Ink::Task, raw(holder)},
             !holding.holder->isReleased},
            holder, std::string(threads[holder].nameAt(holding.range.end)));
        now = holding.range.end;
    }
    addRest({now, wait.own->call.end});
    std::ranges::stable_sort(why.culprits, std::greater(), &Culprit::time);
}

Explanation explain(const LockHistory& history, const Lock& lock, const Wait& wait,
                    const ThreadTable& threads)
{
    const Place place = placeOf(wait);
    const auto in = [](const std::string& function) { return function.empty() ? "" : " in " + function; };
    Explanation why{.kind = "lock_wait", .place = place, .cause = "user_lock", .heldUp = wait.length()};
    why.summary =
        fmt::format("{} waited {} for {}{}.", threads[*place.thread].label(place.range.end),
                    formatDuration(wait.length()), lock.name.empty() ? "a lock" : "the lock " + lock.name,
                    in(history.functionAt(*wait.own->thread, place.range)));
    account(history, wait, threads, why);
    if (wait.holdings.empty()) {
        why.summary += " Which lock, and who held it, was not recorded.";
        why.advice = fmt::format("Record the arguments too: uftrace record -a {}", kLockOptions);
        return why;
    }
    const Holding& longest = wait.longest();
    const Acquisition& holder = *longest.holder;
    const std::string name = threads[holder.thread->thread].label(longest.range.end);
    const std::string doing = history.doing(longest);
    const Duration held = wait.held(holder.thread);
    why.summary += fmt::format(" {} held it for {} of that", name, formatDuration(held));
    if (longest.range.length() < scaled(held, 0.9))
        why.summary += fmt::format(", at most {} at a time", formatDuration(longest.range.length()));
    why.summary += doing.empty() ? "." : ", " + doing + '.';
    if (wait.held() - held > wait.length() / 10)
        why.summary += fmt::format(" Other threads held it for {}.", formatDuration(wait.held() - held));
    why.isProved = holder.isReleased;
    why.summary += why.isProved ? "" : " Its unlock is not in the recording, so it may have let go earlier.";
    why.blame = {holder.thread->thread,
                 std::string(threads[holder.thread->thread].nameAt(longest.range.end))};
    why.chain = {handoverOf(wait)};
    const std::string taker = in(history.functionAt(*holder.thread, holder.call));
    why.advice = fmt::format(
        "{} took the lock{}. {}", name, taker,
        longest.isMostly(FunctionId::Preemption)
            ? "It lost its CPU meanwhile: run fewer threads, or give the lock priority inheritance."
        : longest.isMostly(FunctionId::Sleep) ? "Release it before anything that blocks."
                                              : "Do less while it is held, or split the lock.");
    return why;
}

Finding findingOf(const LockHistory& history, const Lock& lock, std::vector<const Wait*> waits,
                  const ThreadTable& threads)
{
    const size_t queue = longestQueue(waits);
    Duration total{};
    for (const Wait* wait : waits)
        total += wait->length();
    std::ranges::stable_sort(waits, std::greater(), &Wait::length);
    Explanation why = explain(history, lock, *waits.front(), threads);
    if (waits.size() > 1) {
        why.summary += fmt::format(
            " {} like it took {} in all{}.", counted(std::ssize(waits), "wait"), formatDuration(total),
            queue > 1 && !lock.name.empty() ? fmt::format(", with up to {} threads in line", queue) : "");
    }
    // As a slow call, but with a cause to act on.
    constexpr double kHighestImportance = 25;
    Finding finding{.kind = why.kind,
                    .place = why.place,
                    .title = lock.name.empty() ? "wait for a lock"
                                               : (queue > 1 ? "convoy on " : "wait for ") + lock.name,
                    .summary = why.summary,
                    .importance = std::min(share(total, 1ms), kHighestImportance),
                    .count = std::ssize(waits)};
    for (const Wait* wait : std::span(waits).first(std::min(waits.size(), kMostIncidents)))
        finding.incidents.push_back(placeOf(*wait));
    finding.explanation = std::make_shared<const Explanation>(std::move(why));
    return finding;
}

} // namespace

Link handoverOf(const Wait& wait)
{
    const Holding& longest = wait.longest();
    const Timestamp end = wait.own->call.end;
    return {{{longest.range.end, longest.range.end}, longest.holder->thread->thread},
            {{end, end}, wait.own->thread->thread}};
}

std::vector<Finding> lockFindings(const LockHistory& history, const ThreadTable& threads, const Scope& scope)
{
    std::vector<Finding> findings;
    for (const Lock& lock : history.locks) {
        std::vector<const Wait*> waits;
        for (const Wait& wait : lock.waits) {
            // A wait that went on mostly after the lock was free is the scheduler's doing.
            if (wait.length() >= kLeastWait && scope.has(placeOf(wait)) &&
                (lock.name.empty() || wait.held() > wait.length() / 2))
                waits.push_back(&wait);
        }
        if (!waits.empty())
            findings.push_back(findingOf(history, lock, std::move(waits), threads));
    }
    std::ranges::stable_sort(findings, std::greater(), [](const Finding& each) {
        return std::pair(each.importance, each.place.range.length());
    });
    findings.resize(std::min(findings.size(), kMostFindings));
    return findings;
}

} // namespace tracefin::locks
