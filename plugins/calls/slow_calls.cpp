#include "plugins/calls/slow_calls.h"

#include "model/base/text.h"
#include "model/calls/nesting_cursor.h"

#include <fmt/core.h>

namespace tracefin::calls {
namespace {

constexpr int64_t kFewestCalls = 8;
constexpr int64_t kLeastFactor = 5;
constexpr Duration kLeastExcess = 250us;
constexpr size_t kMostFindings = 8;

struct Outlier {
    FunctionStats stats;
    Duration usual;

    Duration excess() const { return stats.longest - usual; }
    /// One delay makes every caller slow too.
    bool sharesDelayWith(const Outlier& other) const
    {
        return stats.longestThread == other.stats.longestThread &&
               stats.slowest().overlaps(other.stats.slowest());
    }
};

/// Markers such as "DrawFrame 13" are alike but for their numbers.
std::vector<FunctionStats> groupedByLikeness(const Calls& calls, const std::vector<FunctionStats>& table)
{
    std::map<std::string, FunctionStats> groups;
    for (const FunctionStats& stats : table) {
        const Function& function = calls.functions[stats.function];
        if (function.kind == Function::OffCpu)
            continue;
        std::string key = function.name;
        if (function.kind == Function::Marker)
            std::erase_if(key, isDigit);
        FunctionStats& group = groups[key];
        group.function = stats.longest > group.longest ? stats.function : group.function;
        group.add(stats);
    }
    std::vector<FunctionStats> all;
    for (const auto& [key, group] : groups)
        all.push_back(group);
    return all;
}

std::vector<Outlier> outliersAmong(const std::vector<FunctionStats>& groups)
{
    std::vector<Outlier> outliers;
    for (const FunctionStats& stats : groups) {
        if (stats.complete < kFewestCalls)
            continue;
        const Outlier outlier{stats, (stats.sum - stats.longest) / (stats.complete - 1)};
        if (stats.longest / kLeastFactor >= outlier.usual && outlier.excess() >= kLeastExcess)
            outliers.push_back(outlier);
    }
    std::ranges::stable_sort(outliers, std::greater(), &Outlier::excess);
    return outliers;
}

Duration timeIn(FunctionId state, const Calls& calls, const Place& place)
{
    Duration total{};
    for (const ThreadCalls& thread : calls.threads) {
        if (thread.thread != place.thread)
            continue;
        Duration own{};
        for (const Annotation& annotation : thread.annotations)
            own += annotation.span.label == raw(state)
                       ? annotation.span.range().clippedTo(place.range).length()
                       : 0ns;
        total = std::max(total, own);
    }
    return total;
}

std::optional<Finding> describe(const Outlier& outlier, const Outlier& innermost, const Calls& calls,
                                const ThreadTable& threads)
{
    const Function& function = calls.functions[outlier.stats.function];
    const Place place{outlier.stats.slowest(), outlier.stats.longestThread};
    const Duration asleep = timeIn(FunctionId::Sleep, calls, place);
    const Duration preempted = timeIn(FunctionId::Preemption, calls, place);
    // A call that waits for input takes as long as the input does. A marker is the user's word that it
    // matters.
    if (asleep > outlier.excess() / 2 && function.kind != Function::Marker)
        return std::nullopt;

    if (threads[*place.thread].pid == kIdlePid &&
        calls.functions[innermost.stats.function].name.find("idle") != std::string::npos)
        return std::nullopt;

    std::string summary =
        fmt::format("{} took {} in {}; the other {} like it took {} on average.", function.name,
                    formatDuration(outlier.stats.longest), threads[*place.thread].label(place.range.end),
                    withCommas(outlier.stats.complete - 1), formatDuration(outlier.usual));
    if (&innermost != &outlier)
        summary += fmt::format(" {} of it was in {}.", formatDuration(innermost.stats.longest),
                               calls.functions[innermost.stats.function].name);
    if (preempted > outlier.excess() / 10)
        summary += fmt::format(" It was preempted for {}.", formatDuration(preempted));
    if (asleep > outlier.excess() / 10)
        summary += fmt::format(" It slept for {}.", formatDuration(asleep));
    // Like an ordinary task held up as long, but never above a real-time one.
    constexpr double kHighestImportance = 20;
    return Finding{.kind = "slow_call",
                   .place = place,
                   .title = "slow call of " + function.name,
                   .summary = std::move(summary),
                   .importance = std::min(share(outlier.excess(), 1ms), kHighestImportance)};
}

} // namespace

std::vector<Finding> slowCalls(const Calls& calls, const std::vector<FunctionStats>& table,
                               const ThreadTable& threads)
{
    std::vector<Outlier> outliers = outliersAmong(groupedByLikeness(calls, table));
    std::vector<Finding> findings;
    for (size_t tried = 0; !outliers.empty() && findings.size() < kMostFindings && tried < 8 * kMostFindings;
         ++tried) {
        const Outlier worst = outliers.front();
        const Outlier* innermost = &worst;
        for (const Outlier& other : outliers) {
            if (other.sharesDelayWith(worst) && other.excess() > worst.excess() / 2 &&
                other.stats.longest < innermost->stats.longest)
                innermost = &other;
        }
        if (auto finding = describe(worst, *innermost, calls, threads))
            findings.push_back(std::move(*finding));
        std::erase_if(outliers, [&](const Outlier& other) { return other.sharesDelayWith(worst); });
    }
    return findings;
}

} // namespace tracefin::calls
