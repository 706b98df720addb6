#include "model/query/digest.h"

#include "model/query/answer.h"

namespace tracefin {
namespace {

std::string recordedIn(const Trace& trace)
{
    constexpr size_t kMostNamed = 8;
    std::map<std::string, int64_t> counts;
    for (const auto& [id, count] : trace.typeCounts()) {
        const EventType& type = trace.schema()[id];
        counts[type.system().empty() ? type.name() : type.system()] += count;
    }
    std::vector<std::pair<std::string, int64_t>> systems(counts.begin(), counts.end());
    std::ranges::stable_sort(systems, std::greater(), [](const auto& each) { return each.second; });
    std::string text;
    for (size_t index = 0; index < std::min(systems.size(), kMostNamed); ++index)
        text += (index > 0 ? ", " : "") + systems[index].first;
    return systems.size() > kMostNamed
               ? text + " and " + std::to_string(systems.size() - kMostNamed) + " more"
               : text;
}

} // namespace

Digest digestOf(const Document& document, const Scope& scope, const Progress& progress)
{
    constexpr size_t kMostBusy = 5;
    constexpr size_t kMostRealTime = 8;
    // Each is a survey of its own, and a server may have thousands.
    constexpr size_t kMostExamined = 64;
    Digest digest{recordedIn(document.trace()), document.trace().range().clippedTo(scope.range).length()};
    const auto explainer = document.explainer();
    if (!explainer)
        return digest;
    for (const ThreadLoad& load : explainer->loads(scope)) {
        progress.check();
        if (digest.busiest.size() < kMostBusy)
            digest.busiest.push_back(load);
        if (!load.isRealTime)
            continue;
        ++digest.moreRealTime;
        Scope own = scope;
        own.threads = {{load.thread}};
        if (digest.realTime.size() < kMostExamined)
            digest.realTime.push_back({load, explainer->longestHoldUp(own)});
    }
    std::ranges::stable_sort(digest.realTime, std::greater(), [](const Digest::Delay& each) {
        return each.worst ? headlineLength(*each.worst) : 0ns;
    });
    digest.realTime.resize(std::min(digest.realTime.size(), kMostRealTime));
    digest.moreRealTime -= digest.realTime.size();
    return digest;
}

std::optional<CounterStatistics> statisticsOf(const CounterSeries& series, TimeRange range)
{
    // The sample before the range holds until the first one in it.
    const size_t first = std::max<size_t>(series.countBefore(range.start + 1ns), 1) - 1;
    const size_t end = series.countBefore(range.end);
    if (first >= end)
        return std::nullopt;
    const TimeRange known = range.clippedTo({series.time(first), kMaxTime});
    double mean = 0;
    for (size_t index = first; index < end; ++index) {
        const TimeRange held{series.time(index), index + 1 < end ? series.time(index + 1) : range.end};
        mean += series.value(index) * share(held.clippedTo(known).length(), known.length());
    }
    const CounterSeries::Extent extent = series.extent(first, end);
    return CounterStatistics{extent.low, std::clamp(mean, extent.low, extent.high), extent.high};
}

} // namespace tracefin
