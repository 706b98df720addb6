#include "plugins/calls/slow_calls.h"

#include "model/base/text.h"
#include "model/calls/call_text.h"
#include "plugins/calls/call_difference.h"

#include <fmt/core.h>

namespace tracefin::calls {
namespace {

constexpr int64_t kFewestCalls = 8;
constexpr int64_t kLeastFactor = 5;
constexpr Duration kLeastExcess = 250us;
constexpr size_t kMostFindings = 8;

bool isOutlier(Duration length, Duration usual)
{
    return length / kLeastFactor >= usual && length - usual >= kLeastExcess;
}

struct Outlier {
    FunctionStats stats;
    Duration usual;

    Duration excess() const { return stats.longest - usual; }
    Place place() const { return {stats.slowest(), stats.longestThread}; }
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
    all.reserve(groups.size());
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
        if (isOutlier(stats.longest, outlier.usual))
            outliers.push_back(outlier);
    }
    std::ranges::stable_sort(outliers, std::greater(), &Outlier::excess);
    return outliers;
}

std::string introduce(const Outlier& outlier, const Calls& calls, const ThreadTable& threads)
{
    const FunctionStats& stats = outlier.stats;
    return fmt::format("{} took {} in {}; the other {} like it took {} on average.",
                       calls.functions[stats.function].name, formatDuration(stats.longest),
                       threads[stats.longestThread].label(stats.slowest().end),
                       withCommas(stats.complete - 1), formatDuration(outlier.usual));
}

/// Like an ordinary task held up as long, but never above a real-time one.
double importanceOf(const Outlier& outlier)
{
    constexpr double kHighestImportance = 20;
    return std::min(share(outlier.excess(), 1ms), kHighestImportance);
}

/// Those whose only fault was to lose the CPU, which says nothing about the functions.
Finding preemptedCalls(std::vector<std::pair<Outlier, Duration>> all, const Calls& calls,
                       const ThreadTable& threads)
{
    std::ranges::stable_sort(all, std::greater(), [](const auto& each) { return each.first.stats.longest; });
    const auto& [worst, preempted] = all.front();
    const Place place = worst.place();
    Finding finding{.kind = "slow_call",
                    .place = place,
                    .title = all.size() > 1
                                 ? "calls that were preempted"
                                 : "preempted call of " + calls.functions[worst.stats.function].name,
                    .summary = introduce(worst, calls, threads) +
                               fmt::format(" It was preempted for {}.", formatDuration(preempted)),
                    .importance = importanceOf(worst) / 10,
                    .count = std::ssize(all)};
    if (all.size() > 1)
        finding.summary +=
            fmt::format(" The slowest {} of {} preempted too.", all.size() > 2 ? "calls" : "call",
                        counted(finding.count - 1, "other function") + (all.size() > 2 ? " were" : " was"));
    for (const auto& [outlier, time] : all)
        finding.incidents.push_back(outlier.place());
    return finding;
}

std::optional<Finding> describe(const Outlier& outlier, const PlacedCall& call, const Calls& calls,
                                const Document& document)
{
    const Function& function = calls.functions[outlier.stats.function];
    const Place place = outlier.place();
    // A call that waits for input takes as long as the input does. That is news only of the user's own
    // function, if it does not usually wait. A marker is the user's word that it matters.
    const bool slept = call.thread->timeIn(FunctionId::Sleep, place.range) > outlier.excess() / 2 &&
                       function.kind != Function::Marker;
    if (slept && !function.isMine())
        return std::nullopt;
    const CallDifference difference = differenceOf(call, outlier.excess(), calls, document.trace());
    // A wait for a lock has a finding of its own.
    if (slept && (difference.isMeantToWait || difference.isLockWait))
        return std::nullopt;
    std::string summary = introduce(outlier, calls, document.threads()) + difference.sentences;
    if (const auto callers = ownFunctionsDuring(calls, *call.thread, place.range);
        function.isSystem && !callers.empty())
        summary += fmt::format(" It was called from {}.", calls.functions[callers.front()].name);
    return Finding{.kind = "slow_call",
                   .place = place,
                   .title = "slow call of " + function.name,
                   .summary = std::move(summary),
                   .importance = importanceOf(outlier)};
}

} // namespace

std::vector<Finding> slowCalls(const Calls& calls, const std::vector<FunctionStats>& table,
                               const Document& document)
{
    std::vector<Outlier> outliers = outliersAmong(groupedByLikeness(calls, table));
    std::vector<Finding> findings;
    std::vector<std::pair<Outlier, Duration>> preempted;
    for (size_t tried = 0; !outliers.empty() && findings.size() < kMostFindings && tried < 8 * kMostFindings;
         ++tried) {
        const Outlier worst = outliers.front();
        // One delay makes every caller slow too. The user's own function says most.
        const Outlier* chosen = &worst;
        bool isIdle = false;
        for (const Outlier& other : outliers) {
            if (!other.sharesDelayWith(worst) || other.excess() <= worst.excess() / 2)
                continue;
            const Function& function = calls.functions[other.stats.function];
            isIdle |= document.threads()[worst.stats.longestThread].pid == kIdlePid &&
                      function.name.find("idle") != std::string::npos;
            chosen = function.isMine() && !calls.functions[chosen->stats.function].isMine() ? &other : chosen;
        }
        if (const auto call =
                isIdle ? std::nullopt : findCall(calls, chosen->stats.function, chosen->place())) {
            const Duration lost = call->thread->timeIn(FunctionId::Preemption, call->span.range());
            if (calls.functions[chosen->stats.function].kind != Function::Marker &&
                !isOutlier(chosen->stats.longest - lost, chosen->usual))
                preempted.emplace_back(*chosen, lost);
            else if (auto finding = describe(*chosen, *call, calls, document))
                findings.push_back(std::move(*finding));
        }
        std::erase_if(outliers, [&](const Outlier& other) { return other.sharesDelayWith(worst); });
    }
    if (!preempted.empty())
        findings.push_back(preemptedCalls(std::move(preempted), calls, document.threads()));
    return findings;
}

} // namespace tracefin::calls
