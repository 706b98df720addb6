#include "model/query/summary.h"

#include "model/base/text.h"
#include "model/query/outliers.h"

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
    if (finding.explanation)
        return *finding.explanation;
    const auto explainer = document.explainer();
    Explanation explanation =
        (explainer ? explainer->explain(finding.place) : std::nullopt).value_or(unexplained(finding));
    explanation.kind = finding.kind;
    explanation.place = finding.place;
    explanation.summary = finding.summary;
    // That no task was late does not explain a finding.
    if (explanation.cause == "none") {
        explanation.cause = "unknown";
        explanation.isProved = false;
    }
    if (finding.kind == "lost_events")
        explanation.advice = "Record with a larger buffer (-b), or fewer events.";
    return explanation;
}

bool isWholeTrace(const Scope& scope)
{
    return scope.range == TimeRange() && !scope.cpus && !scope.threads;
}

std::string nothingFound(const Document& document, const Scope& scope)
{
    if (document.trace().eventCount() == 0)
        return "The trace has no events.";
    if (!document.explainer())
        return "The trace does not show who ran when, so it cannot tell of delays. Record sched:sched_switch "
               "and sched:sched_waking.";
    if (isWholeTrace(scope))
        return document.explainer()->coverage();
    return withBlindSpots(document, "Nothing stands out in the chosen part of the trace.");
}

std::string withBlindSpots(const Document& document, const std::string& sentence)
{
    const std::string unseen = document.explainer()->blindSpots();
    return unseen.empty() ? sentence : sentence + ' ' + unseen;
}

} // namespace tracefin
