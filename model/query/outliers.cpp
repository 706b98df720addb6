#include "model/query/outliers.h"

#include "model/query/summary.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

/// A millisecond on a bus matters more than one of an ordinary task, and less than one of a real-time task.
constexpr double kImportancePerMillisecond = 5;
constexpr size_t kMostIncidents = 10'000;

/// Who had the most of the thread's time.
std::string sentenceOn(const Explanation& why, ThreadId thread, const ThreadTable& threads)
{
    if (why.culprits.empty() || why.culprits.front().kind == "unknown")
        return {};
    const Culprit& first = why.culprits.front();
    const std::string task = threads[thread].label(why.place.range.start);
    const std::string amount = formatDuration(first.time);
    if (first.kind == "sleep" || first.kind == "device")
        return fmt::format(" Its thread, {}, slept for {} of that.", task, amount);
    if (first.kind == "idle")
        return fmt::format(" Its thread, {}, waited {} for an idle CPU.", task, amount);
    if (first.thread == thread)
        return fmt::format(" Its thread, {}, ran for {} of that.", task, amount);
    return fmt::format(" Its thread, {}, was held up by {} for {} of that.", task,
                       first.thread ? threads[*first.thread].label(why.place.range.end) : first.name, amount);
}

/// A task's delay has no lane of its own, and a long interrupt has no thread.
bool isOutlier(const Finding& finding)
{
    return finding.place.thread && !finding.place.lane.empty();
}

} // namespace

void Outliers::add(size_t index, Place place, Duration excess)
{
    if (m_count++ == 0 || excess > m_worstExcess) {
        m_worstIndex = index;
        m_worstPlace = place;
        m_worstExcess = excess;
    }
    m_places.push_back(std::move(place));
    if (m_places.size() == 2 * kMostIncidents) {
        std::ranges::stable_sort(m_places, std::greater(),
                                 [](const Place& each) { return each.range.length(); });
        m_places.resize(kMostIncidents);
    }
}

std::string Outliers::took() const
{
    const Duration length = m_worstPlace.range.length();
    return fmt::format("took {}, where {} is usual.", formatDuration(length),
                       formatDuration(length - m_worstExcess));
}

Finding Outliers::finding(std::string kind, std::string title, std::string summary) const
{
    Finding finding{std::move(kind),
                    m_worstPlace,
                    std::move(title),
                    std::move(summary),
                    kImportancePerMillisecond * share(m_worstExcess, 1ms),
                    m_count,
                    m_places};
    std::ranges::stable_sort(finding.incidents, std::greater(),
                             [](const Place& each) { return each.range.length(); });
    // Failures have no excess to tell them apart, and then the first of them leads.
    std::ranges::stable_partition(finding.incidents, [&](const Place& each) { return each == m_worstPlace; });
    return finding;
}

Finding Outliers::explained(const Document& document, std::string kind, std::string title,
                            std::string summary) const
{
    Finding result = finding(std::move(kind), std::move(title), std::move(summary));
    explainByThread(document, result, m_worstPlace.thread);
    return result;
}

void Outliers::explainByThread(const Document& document, Finding& finding,
                               std::optional<ThreadId> thread) const
{
    Finding subject = finding;
    subject.place.thread = thread;
    Explanation why = thread ? explain(document, subject) : unexplained(finding);
    if (thread)
        why.summary = finding.summary += sentenceOn(why, *thread, document.threads());
    why.usual = m_worstPlace.range.length() - m_worstExcess;
    if (thread && !document.explainer())
        why.advice = "Record sched and irq too, to see what its thread did meanwhile.";
    finding.explanation = std::make_shared<const Explanation>(std::move(why));
}

Explanation unexplained(const Finding& finding)
{
    const Place& place = finding.place;
    const Look look{Ink::Unknown};
    return {.kind = finding.kind,
            .place = place,
            .summary = finding.summary,
            .culprits = {{.kind = "unknown", .name = "unknown", .time = place.range.length(), .look = look}},
            .path = {{place.range, place.thread, place.cpu, "unknown", "unknown", "not shown", look, true}}};
}

Explanation explainByDevice(const Finding& finding, const std::string& device, std::string cause,
                            TimeRange range, std::string detail)
{
    Explanation why = unexplained(finding);
    const TimeRange whole = finding.place.range;
    const Look look{Ink::Blocked};
    why.culprits.front().time -= range.length();
    why.culprits.push_back({.kind = "device", .name = device, .time = range.length(), .look = look});
    std::erase_if(why.culprits,
                  [](const Culprit& each) { return each.kind == "unknown" && each.time == 0ns; });
    std::ranges::stable_sort(why.culprits, std::greater(), &Culprit::time);
    why.path.resize(3, PathStep(why.path.front()));
    why.path[0].range = {whole.start, range.start};
    why.path[1] = {range, std::nullopt, std::nullopt, "device", cause, device + ": " + std::move(detail),
                   look};
    why.path[2].range = {range.end, whole.end};
    std::erase_if(why.path, [](const PathStep& step) { return step.range.empty(); });
    why.cause = std::move(cause);
    why.isProved = true;
    why.blame = Blame{std::nullopt, device};
    return why;
}

std::optional<Finding> outlierAt(const Document& document, Scope scope, Timestamp time)
{
    // A time that was copied from a listing may have been rounded down to the microsecond.
    const auto isGoingOn = [&](const Place& place) { return place.range.overlaps({time, time + 1us}); };
    std::optional<Finding> best;
    for (const Finding& folded : document.findings(scope)) {
        const auto incident = std::ranges::find_if(folded.incidents, isGoingOn);
        std::optional<Finding> own = isGoingOn(folded.place) ? std::optional(folded) : std::nullopt;
        if (!own && incident != folded.incidents.end() && isOutlier(folded)) {
            // In a scope that holds nothing else, that incident is the worst.
            scope.range = {incident->range.start, incident->range.start + 1ns};
            for (Finding& each : document.findings(scope)) {
                if (each.place == *incident)
                    own = std::move(each);
            }
        }
        if (own && (!best || own->importance > best->importance))
            best = std::move(own);
    }
    return best && isOutlier(*best) ? best : std::nullopt;
}

} // namespace tracefin
