// The outliers among a rule's spans.

#include "model/base/statistics.h"
#include "model/query/outliers.h"
#include "model/rules/found_spans.h"

#include <fmt/core.h>

namespace tracefin::rules {
namespace {

class SpanFinder {
public:
    SpanFinder(std::shared_ptr<const FoundSpans> found, const Document& document)
        : m_found(std::move(found)), m_document(document)
    {
    }

    std::vector<Finding> find(const Scope& scope)
    {
        // The lanes of a new rule should not wait for this.
        std::call_once(m_learned, &SpanFinder::learnHabits, this);
        constexpr size_t kMostFindings = 5;
        std::vector<std::pair<const Track*, Span>> spans;
        std::map<uint32_t, Outliers> byTrack;
        forEachWhole(scope.range, [&](const Track& track, const Span& span) {
            auto usual = m_usual.find(namesOf(track, span));
            usual = usual == m_usual.end() ? m_usual.find({track.name, kAnyLabel}) : usual;
            if (usual == m_usual.end() || !isUnusual(span.duration, usual->second))
                return;
            if (Place place = m_found->placeOf(track, span, m_document.threads()); scope.has(place)) {
                byTrack[track.name].add(spans.size(), std::move(place), span.duration - usual->second);
                spans.emplace_back(&track, span);
            }
        });
        std::multimap<Duration, const Outliers*, std::greater<>> ranked;
        for (const auto& [name, outliers] : byTrack)
            ranked.emplace(outliers.worstExcess(), &outliers);
        std::vector<Finding> findings;
        for (auto each = ranked.begin(); each != ranked.end() && findings.size() < kMostFindings; ++each) {
            const auto& [track, span] = spans[each->second->worstIndex()];
            findings.push_back(findingOf(*each->second, *track, span));
        }
        return findings;
    }

private:
    using Track = FoundSpans::Track;
    /// Of a track and a label.
    using Names = std::pair<uint32_t, uint32_t>;
    static constexpr uint32_t kAnyLabel = UINT32_MAX;

    void learnHabits()
    {
        std::map<Names, std::vector<Duration>> durations;
        forEachWhole({}, [&](const Track& track, const Span& span) {
            durations[namesOf(track, span)].push_back(span.duration);
        });
        std::map<uint32_t, std::vector<Duration>> byTrack;
        for (auto& [names, own] : durations) {
            if (own.size() >= kFewestForHabit)
                m_usual[names] = percentile(own, 50);
            else
                std::ranges::copy(own, std::back_inserter(byTrack[names.first]));
        }
        // Where no label of a track recurs, the labels are serial numbers rather than kinds of work.
        for (auto& [track, all] : byTrack) {
            const auto other = m_usual.lower_bound({track, 0});
            if (all.size() >= kFewestForHabit && (other == m_usual.end() || other->first.first != track))
                m_usual[{track, kAnyLabel}] = percentile(all, 50);
        }
    }

    static Names namesOf(const Track& track, const Span& span)
    {
        return {track.name, FoundSpans::nameIn(span.label)};
    }

    void forEachWhole(TimeRange range, const std::function<void(const Track&, const Span&)>& visit) const
    {
        for (const Track& track : m_found->tracks) {
            track.spans.forEach(range, [&](const Span& span) {
                if (!FoundSpans::crossesLoss(span.label))
                    visit(track, span);
            });
        }
    }

    /// The task whose time accounts for a span. One that only started it, and left the rest to a device or to
    /// another task, does not.
    std::optional<ThreadId> waiterOf(const Place& place, const std::vector<EventHandle>& events) const
    {
        if (m_found->binding.rule.task != Rule().task)
            return place.thread;
        if (events.size() < 2 || events[1]->pid == kIdlePid ||
            (events[1]->flags & (Event::HardIrq | Event::SoftIrq | Event::Nmi)) != 0)
            return std::nullopt;
        return m_document.threads().find(events[1]->pid, events[1]->time);
    }

    Finding findingOf(const Outliers& outliers, const Track& track, const Span& span) const
    {
        const Binding& binding = m_found->binding;
        const std::string& name = m_found->trackNames.texts()[track.name];
        const std::string& label = m_found->labels.texts()[FoundSpans::nameIn(span.label)];
        const std::string where = name.empty() ? "" : " on " + name;
        Finding finding = outliers.finding("slow_span",
                                           binding.rule.label == Rule().label ? "slow " + binding.rule.title
                                                                              : "slow " + label + where,
                                           fmt::format("{}: {}{} at {} s {}", binding.rule.title, label,
                                                       where, formatSeconds(span.start, 6), outliers.took()));
        const auto events = m_found->eventsOf(span, m_document.trace());
        const auto waiter = waiterOf(finding.place, events);
        if (!waiter && events.size() == 2)
            finding.summary += " It ended in an interrupt, so no task's time accounts for it.";
        outliers.explainByThread(m_document, finding, waiter);

        Explanation why = *finding.explanation;
        for (const EventHandle& event : events) {
            Evidence& evidence =
                why.evidence.emplace_back(Evidence{event->time, binding.cpuOf(event->stream),
                                                   binding.recording.schema[event->type].name() + ": "});
            binding.recording.print(*event, evidence.text);
        }
        std::ranges::stable_sort(why.evidence, {}, &Evidence::time);
        finding.explanation = std::make_shared<const Explanation>(std::move(why));
        return finding;
    }

    std::shared_ptr<const FoundSpans> m_found;
    const Document& m_document;
    std::once_flag m_learned;
    std::map<Names, Duration> m_usual;
};

} // namespace

std::function<std::vector<Finding>(const Scope&)> spanFindings(const std::shared_ptr<const FoundSpans>& found,
                                                               const Document& document)
{
    return std::bind_front(&SpanFinder::find, std::make_shared<SpanFinder>(found, document));
}

} // namespace tracefin::rules
