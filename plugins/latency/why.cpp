#include "plugins/latency/why.h"

#include "plugins/latency/explanation.h"
#include "plugins/latency/findings.h"
#include "plugins/latency/measurements.h"
#include "plugins/latency/task_tables.h"

namespace tracefin::latency {

const CauseInputs& Why::inputs(Progress& progress) const
{
    const std::scoped_lock lock(m_inputsMutex);
    if (!m_inputs)
        m_inputs = std::make_unique<const CauseInputs>(m_document, progress);
    return *m_inputs;
}

const CauseInputs& Why::inputs() const
{
    Progress progress;
    return inputs(progress);
}

std::shared_ptr<const Survey> Why::survey(const Scope& scope, Progress& progress) const
{
    const CauseInputs& known = inputs(progress);
    if (scope != Scope{})
        return std::make_shared<const Survey>(surveyOf(known, scope, progress));
    const std::scoped_lock lock(m_surveyMutex);
    if (!m_wholeSurvey)
        m_wholeSurvey = std::make_shared<const Survey>(surveyOf(known, scope, progress));
    return m_wholeSurvey;
}

void Why::prepare(Progress& progress) const
{
    survey({}, progress);
}

std::vector<Finding> Why::findings(const Scope& scope) const
{
    Progress progress;
    return findingsOf(inputs(), *survey(scope, progress), scope);
}

std::string Why::coverage() const
{
    Progress progress;
    return coverageOf(inputs(), *survey({}, progress));
}

std::string Why::blindSpots() const
{
    return blindSpotsOf(inputs());
}

std::string Why::priorityAt(ThreadId thread, Timestamp time) const
{
    const sched::TaskLabels labels(m_document);
    return labels.schedule().of(thread).priorities.empty() ? "" : labels.priority(thread, time);
}

std::vector<ThreadLoad> Why::loads(const Scope& scope) const
{
    const CauseInputs& known = inputs();
    std::vector<ThreadLoad> loads;
    for (const ThreadId thread : known.schedule.threadsIn(scope)) {
        const sched::History& history = known.schedule.of(thread);
        if (const Duration running = runningTime(history, scope);
            running > 0ns && !known.threads[thread].idleOf) {
            const int priority = usualPriority(history, scope.range);
            loads.push_back({thread, running, describePriority(priority),
                             isRealTime(priority) && !known.isHousekeeper(thread)});
        }
    }
    std::ranges::stable_sort(loads, std::greater(), &ThreadLoad::running);
    return loads;
}

std::vector<Link> Why::wakeupsBy(const Place& place) const
{
    const sched::TaskLabels labels(m_document);
    std::vector<Link> links;
    for (const ThreadId thread : labels.schedule().threadsIn({})) {
        labels.schedule().forEachDelay(thread, {place.range}, [&](const sched::Phase& phase) {
            if (phase.state == sched::State::Woken && phase.waker.context == sched::Waker::Task &&
                phase.waker.thread && phase.waker.thread == place.thread)
                links.push_back(
                    {labels.placeOf(phase.waker, phase.range.start), {phase.range, thread, phase.cpu}});
        });
    }
    std::ranges::stable_sort(links, {}, [](const Link& link) { return link.from.range.start; });
    return links;
}

std::optional<Explanation> Why::largest(const Scope& scope, Duration (*measure)(const Diagnosis&)) const
{
    constexpr size_t kMostCost = 2'000'000;
    constexpr size_t kMostSleeps = 200;
    Progress progress;
    const auto found = survey(scope, progress);
    std::optional<Diagnosis> best;
    size_t cost = 0;
    const auto consider = [&](const Suspect& suspect) {
        if ((best && (suspect.episode.range.length() <= measure(*best) || cost > kMostCost)) ||
            !mayBeDelay(inputs(), suspect))
            return;
        Diagnosis diagnosis = diagnose(inputs(), suspect);
        cost += diagnosis.path.cost;
        if (isDelay(inputs(), diagnosis) && (!best || measure(diagnosis) > measure(*best)))
            best = std::move(diagnosis);
    };
    std::ranges::for_each(found->longest, consider);
    for (size_t sleeps = 0; const Suspect& suspect : found->suspects) {
        if (suspect.kind == Suspect::Sleep && sleeps++ < kMostSleeps)
            consider(suspect);
    }
    return best ? std::optional(explanationOf(inputs(), *best)) : std::nullopt;
}

std::optional<Explanation> Why::worstDelay(const Scope& scope) const
{
    // A spike of many short waits is worse than one wait that is a little longer than each of them.
    return largest(scope, [](const Diagnosis& each) {
        return each.suspect.kind == Suspect::Cycle ? std::max(each.suspect.excess(), each.delay.length())
                                                   : each.delay.length();
    });
}

std::optional<Explanation> Why::longestHoldUp(const Scope& scope) const
{
    return largest(scope, [](const Diagnosis& each) { return each.heldUp; });
}

std::optional<Explanation> Why::delayAt(const Scope& scope, Timestamp time) const
{
    const CauseInputs& known = inputs();
    if (const auto measured = measurementsAt(known, scope, time); !measured.empty()) {
        const auto longest = std::ranges::max_element(measured, {}, &Suspect::importance);
        return explanationOf(known, diagnose(known, *longest));
    }
    std::vector<Suspect> suspects;
    for (const ThreadId thread : known.schedule.threadsIn(scope)) {
        // A time that was copied from a listing may have been rounded down to the microsecond.
        const sched::Phase now = known.schedule.phaseAt(thread, time);
        const sched::Phase next = known.schedule.phaseAt(thread, time + 999ns);
        const bool meansNext = !now.isRunnable() && next.state != sched::State::Running &&
                               next.range.start > time &&
                               (next.isRunnable() ? now.state != sched::State::Uninterruptible
                                                  : now.state == sched::State::Running);
        const sched::Phase& phase = meansNext ? next : now;
        if (phase.state != sched::State::Absent && scope.has(phase.cpu))
            suspects.push_back(suspectAt(known, thread, meansNext ? next.range.start : time, false));
    }
    const auto harmOf = [&](const Suspect& suspect) {
        return share(suspect.excess(), 1ms) * urgencyOf(known, suspect.thread, time) *
               (suspect.isSpike() ? 1 : 0.01);
    };
    std::ranges::stable_sort(suspects, std::greater(), harmOf);
    std::optional<Diagnosis> best;
    std::pair<int, double> highest{-1, 0};
    for (size_t followed = 0; const Suspect& suspect : suspects) {
        const sched::Phase phase = known.schedule.phaseAt(suspect.thread, suspect.episode.delay.start);
        const bool rests = !suspect.isSpike() && phase.state == sched::State::Sleeping &&
                           phase.range.end >= suspect.episode.delay.end;
        if ((!scope.threads && (rests || !mayBeDelay(known, suspect))) || ++followed > 200)
            continue;
        Diagnosis diagnosis = diagnose(known, suspect);
        const int standing = !isDelay(known, diagnosis) ? 0 : diagnosis.cause->rank > 0 ? 2 : 1;
        if (const std::pair rank(standing, harmOf(suspect));
            rank > highest && (standing > 0 || scope.threads)) {
            highest = rank;
            best = std::move(diagnosis);
        }
        if (highest.first == 2)
            break;
    }
    return best ? std::optional(explanationOf(known, *best)) : std::nullopt;
}

std::optional<Explanation> Why::explain(const Place& place) const
{
    const CauseInputs& known = inputs();
    if (place.range.empty())
        return std::nullopt;
    if (const auto request = explanationOfRequest(known, place))
        return request;
    for (const Suspect& measured : measurementsAt(known, {}, place.range.start)) {
        // A chart of one context's latencies names only a part of its sample.
        const TimeRange range = measured.episode.range;
        if (range.start == place.range.start && range.end >= place.range.end &&
            place.cpu == measured.episode.measured->cpu)
            return explanationOf(known, diagnose(known, measured));
    }
    if (!place.thread)
        return place.cpu ? std::optional(explanationOf(known, *place.cpu, place.range)) : std::nullopt;
    const sched::Phase last = known.schedule.phaseAt(*place.thread, place.range.end - 1ns);
    if (last.range.end == place.range.end && last.state != sched::State::Running) {
        const Suspect suspect = suspectAt(known, *place.thread, place.range.end - 1ns, true);
        if (last.range == place.range || suspect.episode.delay == place.range) {
            if (const Diagnosis diagnosis = diagnose(known, suspect);
                isDelay(known, diagnosis) && !diagnosis.isExcess())
                return explanationOf(known, diagnosis);
        }
    }
    Explanation explanation =
        explanationOf(known, diagnose(known, suspectOver(known, *place.thread, place.range)), true);
    explanation.place = place;
    return explanation;
}

} // namespace tracefin::latency
