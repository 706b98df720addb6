// From suspects to findings. Each suspect is followed to its cause. Those that overlap in time and have the
// same culprit are one incident, under its most urgent victim. Incidents with the same cause and culprit are
// one row.

#include "plugins/latency/findings.h"

#include "model/base/parallel.h"
#include "model/base/text.h"
#include "plugins/latency/explanation.h"
#include "plugins/shared/unknown_cpu.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace {

constexpr size_t kMostFindings = 50;
/// These bound the search to a part of the time that a large trace takes to load. They count as
/// CriticalPath::cost.
constexpr size_t kMostCost = 600'000;
constexpr size_t kSuspectCost = 250;
constexpr size_t kLargestBatch = 64;
constexpr size_t kMostHandlers = 2000;
/// Tasks that wait in one queue behind this many others are not each followed again.
constexpr size_t kCrowd = 500;
constexpr Duration kLongWork = 10ms;
constexpr Duration kLongIdleExit = 1ms;
constexpr Duration kLongInterrupt = 1ms;
constexpr Duration kLongSoftirq = 2ms;

/// What is kept of a diagnosis.
struct Verdict {
    /// Null for a long interrupt that is not known to have held anyone up.
    const Suspect* suspect = nullptr;
    Place place;
    TimeRange episode;
    const Cause* cause = nullptr;
    std::optional<ThreadId> blamed;
    uint64_t subject = 0;
    /// The threads that the victim waited for.
    std::vector<ThreadId> chain;
    double importance = 0;
    double urgency = 0;
    /// Of a handler, without the pauses in which PREEMPT_RT suspended it.
    Duration ran{};
};

struct Incident {
    /// The most important verdict, and that of the most urgent victim.
    const Verdict* first;
    const Verdict* speaker;
    /// Of the episodes with its own cause.
    TimeRange extent;
    std::set<ThreadId> victims;
};

/// Zero if it is no finding.
double weightOf(const CauseInputs& inputs, const Diagnosis& diagnosis)
{
    const Suspect& suspect = diagnosis.suspect;
    if (!isDelay(inputs, diagnosis))
        return 0;
    if (suspect.kind == Suspect::OverLimit || suspect.kind == Suspect::Measured)
        return 1;
    const Duration length = suspect.excess();
    if (diagnosis.is("none") || (diagnosis.is("idle_exit") && length < kLongIdleExit))
        return 0;
    if (diagnosis.is("priority_inversion"))
        return suspect.kind == Suspect::Cycle ? 1.5 : 4;
    if (diagnosis.is("own_work") && !suspect.missesPeriod() && length < kLongWork)
        return 0;
    if (diagnosis.is("own_work"))
        return suspect.missesPeriod()                                                         ? 0.5
               : suspect.habits->episodes.isSteady() && !inputs.isHousekeeper(suspect.thread) ? 0.02
                                                                                              : 0;
    if (diagnosis.is("unknown") && !diagnosis.phase.isRunnable() && !suspect.missesPeriod())
        return length >= (isUrgent(inputs, suspect.thread, diagnosis.delay.end) ? 10ms : 100ms) ? 0.1 : 0;
    return 1;
}

struct Followed {
    std::optional<Verdict> verdict;
    size_t cost = 0;
    bool isBehindCrowd = false;
};

Verdict verdictOn(const CauseInputs& inputs, const Suspect& suspect)
{
    // A tracer's own measurement speaks for an incident that the schedule shows too.
    constexpr double kMostUrgent = 1000;
    const Episode& episode = suspect.episode;
    return {.suspect = &suspect,
            .place = {episode.delay, suspect.thread},
            .episode = episode.range,
            .importance = suspect.importance,
            .urgency = episode.measured ? kMostUrgent : urgencyOf(inputs, suspect.thread, episode.delay.end)};
}

Followed follow(const CauseInputs& inputs, const Suspect& suspect, const std::vector<Verdict>& crowds)
{
    Verdict verdict = verdictOn(inputs, suspect);
    const TimeRange delay = suspect.episode.delay;
    const sched::Phase phase = inputs.schedule.phaseAt(suspect.thread, delay.end - 1ns);
    const auto crowd = std::ranges::find_if(crowds, [&](const Verdict& each) {
        return !suspect.episode.measured && phase.isRunnable() && phase.cpu == each.place.cpu &&
               verdict.urgency <= each.urgency &&
               each.place.range.clippedTo(delay).length() >= scaled(delay.length(), 0.9);
    });
    if (crowd != crowds.end()) {
        verdict.place.cpu = sched::ifKnown(phase.cpu);
        std::tie(verdict.cause, verdict.blamed, verdict.subject) =
            std::tie(crowd->cause, crowd->blamed, crowd->subject);
        return {verdict};
    }
    if (!mayBeDelay(inputs, suspect))
        return {.cost = kSuspectCost};
    const Diagnosis diagnosis = diagnose(inputs, suspect);
    const size_t cost = kSuspectCost + diagnosis.path.cost;
    verdict.importance *= weightOf(inputs, diagnosis);
    if (verdict.importance == 0)
        return {.cost = cost};
    const Share& chief = *diagnosis.chief;
    const bool isKnown = diagnosis.cause->rank > 0;
    verdict.place = {diagnosis.delay, suspect.thread, sched::ifKnown(diagnosis.phase.cpu)};
    verdict.cause = diagnosis.cause;
    verdict.blamed = chief.claim.blamed;
    verdict.subject = isKnown && !chief.claim.blamed ? chief.claim.subject : 0;
    verdict.chain = chief.chain;
    return {verdict, cost, isKnown && diagnosis.phase.isRunnable() && chief.segment->holders.size() > kCrowd};
}

/// `isCut` is set if some suspects were left out.
std::vector<Verdict> verdictsOn(const CauseInputs& inputs, std::span<const Suspect> suspects, bool& isCut)
{
    std::vector<Verdict> verdicts;
    std::vector<Verdict> crowds;
    // The first batches are small, because one crowd may account for all the others.
    for (size_t cost = 0, size = 1; !suspects.empty() && cost < kMostCost;
         size = std::min(2 * size, kLargestBatch)) {
        std::vector<Followed> batch(std::min(size, suspects.size()));
        parallelFor(batch.size(),
                    [&](size_t index) { batch[index] = follow(inputs, suspects[index], crowds); });
        suspects = suspects.subspan(batch.size());
        for (const Followed& each : batch) {
            cost += each.cost;
            if (each.verdict)
                verdicts.push_back(*each.verdict);
            if (each.isBehindCrowd)
                crowds.push_back(*each.verdict);
        }
    }
    isCut = !suspects.empty();
    return verdicts;
}

void addLongInterrupts(const CauseInputs& inputs, const Scope& scope, std::vector<Verdict>& verdicts)
{
    const irq::Interrupts& interrupts = inputs.interrupts;
    const size_t most = verdicts.size() + kMostHandlers;
    irq::forEachHandling(interrupts, scope, [&](const irq::Handling& handling) {
        if (handling.self < kLongInterrupt)
            return;
        const bool isSoft = interrupts.sources[handling.source].kind == irq::Kind::Softirq;
        if ((!isSoft || handling.self >= kLongSoftirq) &&
            (verdicts.size() < most || handling.self > 10 * kLongSoftirq)) {
            verdicts.push_back(
                {.place = {handling.range, std::nullopt, handling.cpu, irq::laneId(handling.cpu)},
                 .episode = handling.range,
                 .cause = &causeNamed("long_interrupt"),
                 .subject = handling.source,
                 .importance = share(handling.self, 1ms) * (isSoft ? 5 : 10),
                 .ran = handling.total});
        }
    });
}

bool isPartOf(const Verdict& verdict, const Incident& incident)
{
    const Verdict& first = *incident.first;
    if (!verdict.episode.overlaps(first.episode))
        return false;
    const auto thread = verdict.place.thread;
    const auto waitsFor = [](const Verdict& waiter, std::optional<ThreadId> other) {
        return other && std::ranges::count(waiter.chain, *other) > 0;
    };
    // A culprit's own long run, and the same delay seen by its waiter, are no second incident.
    if (thread && (thread == first.place.thread || (thread == first.blamed && verdict.cause->rank <= 0) ||
                   waitsFor(first, thread) || waitsFor(verdict, first.place.thread)))
        return true;
    // A handler looks long, too, when the whole machine stands still in it.
    if (!thread && first.cause->name == "machine_stalled")
        return true;
    if (verdict.blamed || first.blamed)
        return verdict.blamed == first.blamed ||
               (verdict.cause == first.cause &&
                (verdict.place.cpu == first.place.cpu || !verdict.blamed || !first.blamed));
    return verdict.cause->rank > 0 && verdict.cause->name == first.cause->name &&
           verdict.subject == first.subject;
}

std::vector<Incident> incidentsOf(const std::vector<Verdict>& verdicts)
{
    std::vector<Incident> incidents;
    for (const Verdict& verdict : verdicts) {
        auto found =
            std::ranges::find_if(incidents, [&](const Incident& each) { return isPartOf(verdict, each); });
        if (found == incidents.end())
            found = incidents.insert(found, {&verdict, &verdict, verdict.episode});
        if (verdict.cause == found->first->cause)
            found->extent = {std::min(found->extent.start, verdict.episode.start),
                             std::max(found->extent.end, verdict.episode.end)};
        if (!verdict.suspect || (verdict.place.thread == found->first->blamed && &verdict != found->first))
            continue;
        found->victims.insert(*verdict.place.thread);
        // A more urgent task that lost only a little does not speak for the incident.
        const Verdict& speaker = *found->speaker;
        const bool isBetter = verdict.urgency > speaker.urgency ||
                              (speaker.blamed == speaker.place.thread && verdict.urgency == speaker.urgency);
        if (isBetter && verdict.cause->rank > 0 &&
            (!found->speaker->suspect || verdict.importance >= found->first->importance / 4))
            found->speaker = &verdict;
    }
    return incidents;
}

/// Tasks of one name are one culprit, as the workers of a pool are, unless they are real-time.
std::string rowKey(const CauseInputs& inputs, const Verdict& verdict)
{
    const auto named = verdict.blamed            ? verdict.blamed
                       : verdict.cause->rank > 0 ? std::nullopt
                                                 : verdict.place.thread;
    const Timestamp time = middleOf(verdict.place.range);
    const std::string who = !named ? ""
                            : isRealTime(inputs.priorityAt(*named, inputs.mostUrgentMoment(*named, time)))
                                ? inputs.threads[*named].label(time)
                                : std::string(inputs.threads[*named].nameAt(time));
    return fmt::format("{} {} {}", verdict.cause->name, verdict.subject, who);
}

Explanation explainInterrupt(const CauseInputs& inputs, const Verdict& verdict)
{
    const irq::Source& source = inputs.interrupts.sources[verdict.subject];
    const auto [range, cpu] = std::pair(verdict.place.range, *verdict.place.cpu);
    Explanation explanation = explanationOf(inputs, cpu, range);
    const CauseText text = verdict.cause->describe(
        {inputs, {.range = range, .cpu = cpu}, {.range = range, .subject = verdict.subject}});
    explanation.kind = source.kind == irq::Kind::Softirq ? "long_softirq" : "long_interrupt";
    explanation.place = verdict.place;
    explanation.summary =
        fmt::format("The handler of {} ran for {} on CPU {} at {} s. No task could run there meanwhile.",
                    source.label(), formatDuration(verdict.ran), raw(cpu), formatSeconds(range.start, 6));
    explanation.advice = text.advice;
    explanation.cause = verdict.cause->name;
    explanation.isProved = true;
    explanation.path = {
        {range, std::nullopt, cpu, "running", explanation.cause, source.label(), source.look()}};
    explanation.blame = Blame{std::nullopt, source.name};
    explanation.evidence = text.evidence;
    return explanation;
}

/// Incidents of one row that overlap, by way of their lesser victims, are one. The most important comes
/// first.
std::vector<const Incident*> joined(std::vector<Incident*> row)
{
    std::ranges::stable_sort(row, {}, [](const Incident* each) { return each->extent.start; });
    std::vector<Incident*> all;
    for (Incident* next : row) {
        if (all.empty() || all.back()->extent.end <= next->extent.start) {
            all.push_back(next);
            continue;
        }
        const Timestamp end = std::max(all.back()->extent.end, next->extent.end);
        if (next->first->importance > all.back()->first->importance)
            std::swap(next, all.back());
        all.back()->victims.merge(next->victims);
        all.back()->extent.end = end;
    }
    std::ranges::stable_sort(all, std::greater(),
                             [](const Incident* each) { return each->first->importance; });
    return {all.begin(), all.end()};
}

Finding findingOf(const CauseInputs& inputs, const std::vector<const Incident*>& incidents, bool isCut)
{
    Finding finding{.importance = incidents.front()->first->importance, .count = std::ssize(incidents)};
    const Incident& chief = **std::ranges::max_element(incidents, {}, [&](const Incident* each) {
        const bool matters = each->first->importance >= finding.importance / 4;
        return std::tuple(matters, each->speaker->urgency, each->speaker->place.range.length());
    });
    const Verdict& speaker = *chief.speaker;
    Explanation explanation = speaker.suspect ? explanationOf(inputs, diagnose(inputs, *speaker.suspect))
                                              : explainInterrupt(inputs, speaker);
    if (const int64_t others = std::ssize(chief.victims) - 1; others > 0 || finding.count > 1) {
        explanation.summary += isCut ? " It happened at least " : " It happened ";
        explanation.summary += finding.count == 1 ? "once" : counted(finding.count, "time");
        explanation.summary += others > 0 ? fmt::format("; {} affected{}.", counted(others, "other task"),
                                                        finding.count == 1 ? "" : " this time")
                                          : ".";
    }
    finding.kind = explanation.kind;
    finding.place = explanation.place;
    finding.title = speaker.suspect ? titleOf(inputs, explanation)
                                    : "long " + inputs.interrupts.sources[speaker.subject].label();
    finding.summary = explanation.summary;
    finding.explanation = std::make_shared<const Explanation>(std::move(explanation));
    for (const Incident* incident : incidents)
        finding.incidents.push_back(incident->speaker->place);
    std::ranges::stable_sort(finding.incidents, std::greater(),
                             [](const Place& place) { return place.range.length(); });
    return finding;
}

} // namespace

std::vector<Finding> findingsOf(const CauseInputs& inputs, const Survey& survey, const Scope& scope)
{
    bool isCut = false;
    std::vector<Verdict> verdicts = verdictsOn(inputs, survey.suspects, isCut);
    if (!scope.threads)
        addLongInterrupts(inputs, scope, verdicts);
    std::ranges::stable_sort(verdicts, std::greater(), &Verdict::importance);
    // A task that ran long may be the culprit of an incident, which must then be there to take it in.
    std::ranges::stable_partition(verdicts, [](const Verdict& verdict) { return verdict.cause->rank > 0; });
    std::vector<Incident> incidents = incidentsOf(verdicts);
    std::ranges::stable_sort(incidents, std::greater(),
                             [](const Incident& each) { return each.first->importance; });

    std::map<std::string, size_t> rowOf;
    std::vector<std::vector<Incident*>> rows;
    for (Incident& incident : incidents) {
        const size_t row = rowOf.try_emplace(rowKey(inputs, *incident.speaker), rows.size()).first->second;
        rows.resize(std::max(rows.size(), row + 1));
        rows[row].push_back(&incident);
    }
    std::vector<Finding> findings(std::min(rows.size(), kMostFindings));
    parallelFor(findings.size(),
                [&](size_t row) { findings[row] = findingOf(inputs, joined(rows[row]), isCut); });
    return findings;
}

} // namespace tracefin::latency
