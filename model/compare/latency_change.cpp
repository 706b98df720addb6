#include "model/compare/latency_change.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/query/answer.h"
#include "model/query/instances.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

constexpr const char* kLatencyTable = "latency";
constexpr const char* kAllTasks = "All tasks";
constexpr const char* kRealTimeTasks = "Real-time tasks";

/// Lower ones come first.
enum class Standing : uint8_t { RealTimeTasks, AllTasks, RealTime, Ordinary };

struct WaitsOfName {
    Standing standing = Standing::Ordinary;
    std::vector<Duration> lengths;
    Distribution histogram;
    Sample longest{{kMinTime, kMinTime}};
};
/// By name and noun.
using WaitsOfRun = std::map<std::pair<std::string, std::string>, WaitsOfName>;

WaitsOfRun waitsIn(const ComparedRun& run, Progress& progress)
{
    const auto source = run.document.table(kLatencyTable);
    const auto explainer = run.document.explainer();
    WaitsOfRun waits;
    if (!source || !explainer)
        return waits;
    std::set<ThreadId> realTime;
    for (const ThreadLoad& load : explainer->loads(run.scope)) {
        if (load.isRealTime)
            realTime.insert(load.thread);
    }
    for (const char* column : {"max_ns", "max_lock_ns", "max_blocked_ns"}) {
        const TableSource::ColumnSamples kind = samplesBehind(*source, column);
        std::optional<ThreadId> thread;
        std::vector<WaitsOfName*> targets;
        const auto addTarget = [&](std::string_view name, Standing standing) {
            WaitsOfName& target = *targets.emplace_back(&waits[{std::string(name), kind.noun}]);
            target.standing = std::min(target.standing, standing);
        };
        kind.samples(run.scope, nullptr, [&](const Sample& sample) {
            progress.check();
            if (std::exchange(thread, sample.thread) != sample.thread) {
                const bool isRealTime = realTime.contains(*thread);
                targets.clear();
                addTarget(run.document.threads()[*thread].name(),
                          isRealTime ? Standing::RealTime : Standing::Ordinary);
                addTarget(kAllTasks, Standing::AllTasks);
                if (isRealTime)
                    addTarget(kRealTimeTasks, Standing::RealTimeTasks);
            }
            for (WaitsOfName* target : targets) {
                target->lengths.push_back(sample.range.length());
                target->histogram.addByLength(sample);
                if (sample.range.length() >= target->longest.range.length())
                    target->longest = sample;
            }
        });
    }
    return waits;
}

LatencyChange::Waits summed(WaitsOfName& waits)
{
    auto& lengths = waits.lengths;
    return {std::ssize(lengths),
            {percentile(lengths, 50), percentile(lengths, 99), percentile(lengths, 100)},
            std::move(waits.histogram)};
}

Duration longestOf(const LatencyChange& change)
{
    return std::max(change.before.marks.back(), change.after.marks.back());
}

} // namespace

std::vector<LatencyChange> compareLatencies(const ComparedRun& before, const ComparedRun& after,
                                            Progress& progress)
{
    WaitsOfRun first = waitsIn(before, progress);
    WaitsOfRun second = waitsIn(after, progress);
    if (first.empty() || second.empty())
        return {};
    for (const auto& [key, waits] : first)
        second.try_emplace(key);
    std::multimap<std::pair<Standing, Duration>, LatencyChange> ranked;
    for (auto& [key, later] : second) {
        WaitsOfName& earlier = first[key];
        LatencyChange change{key.first, key.second, summed(earlier), summed(later)};
        if (change.after.count > 0)
            change.place = Place{later.longest.range, later.longest.thread, later.longest.cpu};
        const Duration moved = std::chrono::abs(change.after.marks.back() - change.before.marks.back());
        ranked.emplace(std::pair(std::min(earlier.standing, later.standing), -moved), std::move(change));
    }
    std::vector<LatencyChange> changes;
    for (auto& [rank, change] : ranked)
        changes.push_back(std::move(change));
    return changes;
}

std::vector<Column> latencyChangeColumns()
{
    return {{"name", "Task", Column::Text},
            {"waits", "Waits", Column::Text},
            {"before_median_ns", "Median before", Column::Length},
            {"after_median_ns", "after", Column::Length},
            {"before_p99_ns", "99% before", Column::Length},
            {"after_p99_ns", "after", Column::Length},
            {"before_max_ns", "Maximum before", Column::Length},
            {"after_max_ns", "after", Column::Length},
            {"before_count", "Count before", Column::Count},
            {"after_count", "after", Column::Count}};
}

TableRow rowOf(const LatencyChange& change)
{
    TableRow row{{change.name, change.noun}, change.place};
    for (size_t mark = 0; mark < change.before.marks.size(); ++mark) {
        for (const LatencyChange::Waits* waits : {&change.before, &change.after})
            row.cells.push_back(waits->count > 0 ? Value(nanos(waits->marks[mark])) : Value());
    }
    row.cells.insert(row.cells.end(), {change.before.count, change.after.count});
    return row;
}

std::vector<FindingChange> compareFindings(const ComparedRun& before, const ComparedRun& after,
                                           Progress& progress)
{
    std::vector<FindingChange> changes;
    for (const ComparedRun* run : {&after, &before}) {
        if (const auto explainer = run->document.explainer())
            explainer->prepare(progress);
        for (const Finding& finding : run->document.findings(run->scope)) {
            const std::string cause = kindInWords(finding);
            auto change = std::ranges::find_if(changes, [&](const FindingChange& each) {
                return each.title == finding.title && each.cause == cause;
            });
            if (change == changes.end())
                change = changes.insert(change, {finding.title, cause});
            FindingChange::Occurrences& own = run == &after ? change->after : change->before;
            own.count += finding.count;
            own.longest = std::max(own.longest, headlineLength(finding));
            if (run == &after && !change->place)
                change->place = finding.place;
        }
    }
    std::ranges::stable_sort(changes, {}, [](const FindingChange& each) {
        return each.before.count == 0 ? 0 : each.after.count == 0 ? 1 : 2;
    });
    return changes;
}

std::vector<Column> findingChangeColumns()
{
    return {{"status", "Status", Column::Text},        {"finding", "Finding", Column::Text},
            {"cause", "Cause", Column::Text},          {"before_max_ns", "Longest before", Column::Length},
            {"after_max_ns", "after", Column::Length}, {"before_count", "Count before", Column::Count},
            {"after_count", "after", Column::Count}};
}

TableRow rowOf(const FindingChange& change)
{
    const auto longest = [](const FindingChange::Occurrences& own) {
        return own.count > 0 ? Value(nanos(own.longest)) : Value();
    };
    return {{std::string(change.status()), change.title, change.cause, longest(change.before),
             longest(change.after), change.before.count, change.after.count},
            change.place};
}

std::string lossIn(const ComparedRun& before, const ComparedRun& after)
{
    const auto hasLoss = [](const ComparedRun& run) {
        // A buffer that has wrapped only starts late.
        const auto hides = [&](const Gap& gap) {
            return gap.range.start != kMinTime && gap.range.overlaps(run.scope.range);
        };
        return std::ranges::any_of(run.document.trace().streams(), [&](const Stream& stream) {
            return std::ranges::any_of(stream.gaps, hides);
        });
    };
    return hasLoss(before) ? (hasLoss(after) ? "Both runs lost events" : "The earlier run lost events")
                           : (hasLoss(after) ? "The later run lost events" : "");
}

LatencyVerdict verdictOn(const std::vector<LatencyChange>& latencies,
                         const std::vector<FindingChange>& findings, const std::string& loss)
{
    // Two runs of one system rarely agree more closely than this.
    constexpr double kClearChange = 1.5;
    const std::string counts =
        fmt::format("Findings: {} new, {} gone.", std::ranges::count(findings, "new", &FindingChange::status),
                    std::ranges::count(findings, "gone", &FindingChange::status));
    // The longest kind of wait of the real-time tasks speaks for all, or else that of all tasks. A kind that
    // only one run has may not have been recorded in the other.
    const LatencyChange* lead = nullptr;
    for (const LatencyChange& change : latencies) {
        if ((change.name == kRealTimeTasks || change.name == kAllTasks) && change.before.count > 0 &&
            change.after.count > 0 &&
            (!lead || (change.name == lead->name && longestOf(change) > longestOf(*lead))))
            lead = &change;
    }
    if (!lead)
        return {"Latency cannot be compared.",
                "Both runs need the scheduler's events, within the filter. " + counts};
    bool isWorse = false;
    bool isBetter = false;
    std::string figures = fmt::format("{}, {}:", lead->name, lead->noun);
    for (size_t mark = 0; const char* name : {" median", ", 99%", ", maximum"}) {
        const Duration first = lead->before.marks[mark];
        const Duration second = lead->after.marks[mark++];
        isWorse |= second > scaled(first, kClearChange);
        isBetter |= first > scaled(second, kClearChange);
        figures += fmt::format("{} {} → {}", name, formatDuration(first), formatDuration(second));
    }
    const bool hasNew = std::ranges::count(findings, "new", &FindingChange::status) > 0;
    const std::string headline =
        isWorse && isBetter ? "Latency changed both ways."
        : isWorse           ? "Latency got worse."
        : isBetter ? (hasNew ? "These waits got shorter, but there are new findings." : "Latency got better.")
        : hasNew   ? "These waits are about the same, but there are new findings."
                   : "Latency is about the same.";
    return {loss.empty() ? headline : loss + ", so longer waits may be hidden. " + headline,
            figures + ". " + counts};
}

} // namespace tracefin
