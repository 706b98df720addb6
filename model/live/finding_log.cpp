#include "model/live/finding_log.h"

#include "model/base/text.h"
#include "model/query/thread_map.h"

#include <fmt/core.h>

namespace tracefin::live {
namespace {

/// After this long without it, a cause is news again.
constexpr Duration kQuietTime = 10s;
/// A wait that has lasted this long is told of before it ends, and again when it does.
constexpr Duration kLongWait = 1s;
constexpr size_t kMostEntries = 200;
/// The narrow surroundings of every finding come before the wide ones of any.
constexpr std::array<Duration, 2> kMargins{20ms, 500ms};

std::string causeOf(const Finding& finding)
{
    const auto& why = finding.explanation;
    return why && why->blame ? why->cause + ' ' + why->blame->name : finding.title;
}

std::span<const Place> incidentsOf(const Finding& finding)
{
    return finding.incidents.empty() ? std::span(&finding.place, 1) : finding.incidents;
}

/// Which victim speaks for an incident may change as more is known, and so may its cause; seldom both.
std::vector<std::string> subjectsOf(const Document& document, const Finding& finding, const Place& incident)
{
    std::vector subjects{causeOf(finding)};
    if (incident.thread)
        subjects.push_back(std::to_string(raw(document.threads()[*incident.thread].pid)));
    return subjects;
}

bool touch(TimeRange one, TimeRange other)
{
    return one.start <= other.end && other.start <= one.end;
}

/// A finding speaks of its worst incident, so another has to be asked for by the times between its
/// neighbours.
std::optional<Finding> findingAt(const Document& document, Scope scope, const Finding& folded,
                                 const Place& incident)
{
    for (const Place& other : incidentsOf(folded)) {
        if (other.range.end <= incident.range.start && other.range.start < incident.range.start)
            scope.range.start = std::max({scope.range.start, other.range.end, other.range.start + 1ns});
        else if (other.range.start > incident.range.start)
            scope.range.end = std::min(scope.range.end, other.range.start);
    }
    for (Finding& finding : document.findings(scope)) {
        if (causeOf(finding) == causeOf(folded) && touch(finding.place.range, incident.range))
            return std::move(finding);
    }
    return touch(folded.place.range, incident.range) ? std::optional(folded) : std::nullopt;
}

void keep(FindingLog::Entry& entry, Finding finding, const ThreadTable& threads)
{
    entry.threads = {};
    std::map<ThreadId, ThreadId> copies;
    finding.incidents.clear();
    carry(finding, [&](ThreadId id) {
        if (!copies.contains(id))
            copies[id] = entry.threads.add(threads[id]);
        return copies[id];
    });
    entry.worst = std::move(finding);
}

} // namespace

std::vector<Place> FindingLog::newIncidents(const Document& document, const Finding& finding,
                                            TimeRange settled)
{
    std::vector<Place> fresh;
    for (const Place& place : incidentsOf(finding)) {
        const auto isKnownAs = [&](const std::string& subject) {
            const auto& known = m_known[subject];
            const auto next = known.upper_bound(std::max(place.range.start, place.range.end - 1ns));
            return next != known.begin() && (std::prev(next)->second > place.range.start ||
                                             std::prev(next)->first == place.range.start);
        };
        if (settled.contains(place.range.end) &&
            std::ranges::none_of(subjectsOf(document, finding, place), isKnownAs))
            fresh.push_back(place);
    }
    return fresh;
}

FindingLog::Entry& FindingLog::entryFor(const Finding& finding, const std::vector<Place>& incidents)
{
    const Timestamp first =
        std::ranges::min(incidents, {}, [](const Place& each) { return each.range.start; }).range.start;
    const auto found = std::ranges::find_if(m_entries, [&, cause = causeOf(finding)](const Entry& entry) {
        return entry.cause == cause && first < entry.latest + kQuietTime &&
               (!entry.row || entry.row == &finding);
    });
    Entry& entry =
        found != m_entries.end() ? *found : m_entries.emplace_back(Entry{.cause = causeOf(finding)});
    entry.row = &finding;
    return entry;
}

bool FindingLog::addOngoing(const Document& document, const Finding& finding)
{
    const TimeRange range = finding.place.range;
    if (range.end < document.trace().range().end || range.length() < kLongWait)
        return false;
    const bool isNews = m_ongoing.insert(range.start).second;
    Entry& entry = entryFor(finding, {finding.place});
    if (entry.count == 0 || range.length() > entry.worst.place.range.length())
        keep(entry, finding, document.threads());
    entry.count += isNews ? 1 : 0;
    entry.latest = range.end;
    entry.longestTold = {};
    return isNews;
}

std::optional<Finding> FindingLog::addIncidents(const Document& document, const Scope& scope,
                                                const Finding& folded, const std::vector<Place>& fresh)
{
    const bool isAllNew = fresh.size() == incidentsOf(folded).size();
    const int64_t count = isAllNew ? folded.count : std::ssize(fresh);
    const Place longest = std::ranges::max(fresh, {}, [](const Place& each) { return each.range.length(); });
    Entry& entry = entryFor(folded, fresh);
    const bool isFirst = entry.count == 0;
    entry.count += count;
    entry.untoldCount += count;
    for (const Place& place : fresh) {
        entry.latest = std::max(entry.latest, place.range.end);
        entry.count -= static_cast<int64_t>(m_ongoing.erase(place.range.start));
        for (const std::string& subject : subjectsOf(document, folded, place))
            m_known[subject][place.range.start] = place.range.end;
    }
    if (!isFirst && longest.range.length() <= entry.worst.place.range.length())
        return std::nullopt;

    const auto own = isAllNew ? folded : findingAt(document, scope, folded, longest);
    if (!own && !isFirst)
        return std::nullopt;
    const Finding& finding = own ? *own : folded;
    keep(entry, finding, document.threads());
    if (finding.place.range.length() < 2 * entry.longestTold)
        return std::nullopt;
    entry.longestTold = finding.place.range.length();
    entry.untoldCount -= std::min(finding.count, count);
    entry.toldAt = entry.latest;
    return finding;
}

std::vector<Finding> FindingLog::add(const Document& document, const Scope& scope,
                                     const std::vector<Finding>& findings, TimeRange settled)
{
    // The findings of one snapshot are all different, so none may make another look known.
    std::vector<std::vector<Place>> fresh;
    std::ranges::transform(findings, std::back_inserter(fresh),
                           [&](const Finding& finding) { return newIncidents(document, finding, settled); });
    std::vector<Finding> news;
    for (size_t row = 0; row < findings.size(); ++row) {
        const Finding& folded = findings[row];
        if (!settled.contains(folded.place.range.end) && addOngoing(document, folded))
            news.push_back(folded);
        if (auto finding =
                fresh[row].empty() ? std::nullopt : addIncidents(document, scope, folded, fresh[row]))
            news.push_back(std::move(*finding));
    }
    for (Entry& entry : m_entries)
        entry.row = nullptr;
    std::ranges::stable_sort(m_entries, std::greater(),
                             [](const Entry& each) { return each.worst.importance; });
    // One that is still going on would be news again and again.
    for (size_t index = m_entries.size(); index-- > kMostEntries;) {
        if (m_entries[index].latest + kQuietTime < document.trace().range().end)
            m_entries.erase(m_entries.begin() + static_cast<ptrdiff_t>(index));
    }
    return news;
}

std::vector<std::string> FindingLog::takeRepeats(Timestamp now)
{
    std::vector<std::string> sentences;
    for (Entry& entry : m_entries) {
        if (entry.untoldCount == 0 || now - kQuietTime < entry.toldAt)
            continue;
        const TimeRange worst = entry.worst.place.range;
        sentences.push_back(fmt::format(
            "{}: {} up to {} s. The longest so far is {}, at {} s.", entry.worst.title,
            counted(std::exchange(entry.untoldCount, 0), "more time"), formatSeconds(entry.latest, 6),
            formatDuration(worst.length()), formatSeconds(worst.start, 6)));
        entry.toldAt = now;
    }
    return sentences;
}

void FindingLog::forgetIncidentsBefore(Timestamp time)
{
    for (auto& [subject, incidents] : m_known) {
        while (!incidents.empty() && incidents.begin()->second < time)
            incidents.erase(incidents.begin());
    }
    m_ongoing.erase(m_ongoing.begin(), m_ongoing.lower_bound(time));
    std::erase_if(m_known, [](const auto& each) { return each.second.empty(); });
}

std::vector<TimeRange> FindingLog::surroundings() const
{
    std::vector<TimeRange> ranges;
    for (const Duration margin : kMargins) {
        for (const Entry& entry : m_entries) {
            const auto& why = entry.worst.explanation;
            const TimeRange range = why ? why->episodeOrPlace() : entry.worst.place.range;
            ranges.push_back({range.start - margin, range.end + margin});
        }
    }
    return ranges;
}

Finding FindingLog::findingIn(const Entry& entry, const Document& document)
{
    Finding finding = entry.worst;
    carry(finding, mapThreads(entry.threads, finding.place.range.end, document.threads(),
                              document.trace().range().start));
    if (entry.count > finding.count)
        finding.summary += fmt::format(" Up to {} s it happened {} in all.", formatSeconds(entry.latest, 3),
                                       counted(entry.count, "time"));
    finding.count = entry.count;
    return finding;
}

} // namespace tracefin::live
