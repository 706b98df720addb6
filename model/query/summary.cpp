#include "model/query/summary.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin {

std::vector<Fact> summaryOf(const Trace& trace)
{
    const Recording& recording = trace.recording();
    const int64_t busy = trace.busyCpuCount();
    std::vector<Fact> facts{
        {"Format", recording.format},
        {"Kernel", recording.kernel},
        {"Clock", recording.clock},
        {"CPUs", busy < recording.cpuCount ? fmt::format("{} of {} with events", busy, recording.cpuCount)
                 : busy > 0                ? std::to_string(busy)
                                           : ""},
        {"Span", fmt::format("{}, from {} to {}", formatDuration(trace.range().length()),
                             formatSeconds(trace.range().start), formatSeconds(trace.range().end))},
        {"Events", withCommas(trace.eventCount())},
        {"Lost events", withCommas(trace.lostEventCount())},
    };
    facts.insert(facts.end(), recording.facts.begin(), recording.facts.end());
    std::erase_if(facts, [](const Fact& fact) { return fact.value.empty(); });
    return facts;
}

int64_t countedEvents(const Trace& trace)
{
    const auto& counted = trace.recording().countedTypes;
    int64_t total = 0;
    for (const auto& [type, count] : trace.typeCounts())
        total += counted.empty() || std::ranges::count(counted, type) > 0 ? count : 0;
    return total;
}

std::map<std::string, int64_t> eventsByName(const Trace& trace)
{
    std::map<std::string, int64_t> counts;
    for (const auto& [type, count] : trace.typeCounts())
        counts[trace.schema()[type].name()] += count;
    return counts;
}

Explanation explain(const Document& document, const Finding& finding)
{
    const auto explainer = document.explainer();
    const Culprit nobody{
        .kind = "unknown", .name = "unknown", .time = finding.place.range.length(), .look = {Ink::Unknown}};
    Explanation explanation = (explainer ? explainer->explain(finding.place) : std::nullopt)
                                  .value_or(Explanation{.culprits = {nobody}});
    explanation.kind = finding.kind;
    explanation.place = finding.place;
    explanation.summary = finding.summary;
    if (finding.kind == "lost_events")
        explanation.advice = "Record with a larger buffer (-b), or fewer events.";
    return explanation;
}

std::string cleanBillOfHealth(const Document& document)
{
    if (document.trace().eventCount() == 0)
        return "The trace has no events.";
    if (!document.explainer())
        return "The trace does not show who ran when, so it cannot tell of delays. Record sched:sched_switch "
               "and sched:sched_waking.";
    if (!document.trace().has("sched_waking") && !document.trace().has("sched_wakeup"))
        return "The trace looks healthy: no task was preempted for long. To see late wake-ups too, record "
               "sched:sched_waking.";
    return "The trace looks healthy: no task was held up far beyond its usual, and no interrupt ran long.";
}

} // namespace tracefin
