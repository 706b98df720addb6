#include "plugins/latency/diagnosis.h"

namespace tracefin::latency {

using namespace sched;

namespace {

/// A hold-up of this length has a cause worth naming, even in an episode that does not stand out.
constexpr Duration kNoticeable = 1ms;

/// The largest share of the cause with the most time, and that time.
std::pair<const Share*, Duration> chiefOf(const CriticalPath& path, Duration usualWork, bool holdUpsOnly)
{
    std::map<std::string_view, std::pair<const Share*, Duration>> byCause;
    for (const Share& share : path.shares) {
        if (holdUpsOnly && share.cause->rank <= 0 && share.cause->name != "unknown")
            continue;
        auto& [largest, total] = byCause[share.cause->name];
        largest = !largest || share.time > largest->time ? &share : largest;
        total += share.time;
    }
    if (const auto work = byCause.find("own_work"); work != byCause.end())
        work->second.second -= usualWork;
    const auto most =
        std::ranges::max_element(byCause, {}, [](const auto& entry) { return entry.second.second; });
    return most == byCause.end() ? std::pair<const Share*, Duration>() : most->second;
}

/// A sleep is a wait for an answer if the task had just woken whoever ends it.
bool awaitsAnswer(const CauseInputs& inputs, const Suspect& suspect, const Phase& sleep)
{
    const auto waker = inputs.wakingOf(suspect.thread, sleep).task;
    const Spread& usual = suspect.habits->awaitingFor(waker.value_or(ThreadId{}));
    return waker && usual.isKnown() && usual.isExceededBy(sleep.range.length()) &&
           inputs.hasAsked(suspect.thread, *waker, sleep.range.start);
}

} // namespace

const Cause& causeNamed(std::string_view name)
{
    return *std::ranges::find(rankedCauses(), name, &Cause::name);
}

Diagnosis diagnose(const CauseInputs& inputs, const Suspect& suspect)
{
    const Episode& episode = suspect.episode;
    const Habits& habits = *suspect.habits;
    Diagnosis result{suspect, criticalPathOf(inputs, suspect.thread, habits, episode)};
    for (const Step& step : result.path.steps)
        result.heldUp += step.isHoldUp ? step.range.length() : 0ns;
    const Duration excess = suspect.excess();
    const bool hardlyWaited = suspect.kind == Suspect::Cycle && episode.waiting() < excess / 4;
    result.delay = hardlyWaited ? TimeRange{episode.range.end - excess, episode.range.end} : episode.delay;
    result.phase =
        episode.measured
            ? measuredPhase(episode)
            : inputs.schedule.phaseAt(suspect.thread, std::max(result.delay.start, result.delay.end - 1ns));

    const bool isPause = habits.isPause(episode.range.length());
    const bool isRest =
        suspect.kind == Suspect::Sleep && !isPause && !awaitsAnswer(inputs, suspect, result.phase);
    const Duration usualWork = episode.range.length() - excess;
    result.chief = chiefOf(result.path, suspect.isSpike() ? usualWork : 0ns, false).first;
    result.cause = &causeNamed("none");
    if (!result.chief)
        return result;
    const bool isOrdinary = episode.measured && result.chief->cause == result.cause;
    if (suspect.isSpike() && !isRest && !isOrdinary) {
        // That the task on which it all hung was asleep does not say why.
        const bool isUnexplained = result.chief->cause == result.cause && !result.chief->segment->awaitsCpu();
        result.cause = isUnexplained && (suspect.kind != Suspect::Sleep || isPause) ? &causeNamed("unknown")
                                                                                    : result.chief->cause;
    } else if (const auto [holdUp, time] = chiefOf(result.path, {}, true);
               holdUp &&
               (isOrdinary || time >= (habits.episodes.isKnown() ? kNoticeable : kOrdinaryLatency)) &&
               time >= episode.range.length() / (result.phase.state == State::Sleeping ? 2 : 5)) {
        result.chief = holdUp;
        result.cause = holdUp->cause;
    }
    result.isProved = !result.is("unknown") && !episode.dueIsInferred &&
                      (result.is("none") ? inputs.schedule.hasWakeups && inputs.timers.areRecorded &&
                                               !result.path.crossesLoss
                                         : result.chief->inferred < result.chief->time / 2);
    return result;
}

bool mayBeDelay(const CauseInputs& inputs, const Suspect& suspect)
{
    if (suspect.kind != Suspect::Sleep)
        return true;
    const Phase sleep = inputs.schedule.phaseAt(suspect.thread, suspect.episode.delay.start);
    const bool isUsual = !suspect.habits->awaitingFor(sleep.waker.thread.value_or(ThreadId{}))
                              .isExceededBy(sleep.range.length());
    return awaitsAnswer(inputs, suspect, sleep) || isClaimed(inputs, suspect.thread, sleep, isUsual);
}

bool isDelay(const CauseInputs& inputs, const Diagnosis& diagnosis)
{
    const Suspect& suspect = diagnosis.suspect;
    const Phase& phase = diagnosis.phase;
    if (!diagnosis.chief || phase.crossesLoss || (diagnosis.path.crossesLoss && diagnosis.is("unknown")))
        return false;
    // At the end of a trace, a CPU may simply have stopped recording.
    if (phase.isOpen || (diagnosis.isExcess() && !suspect.episode.isWhole))
        return diagnosis.cause->rank > 0 &&
               (diagnosis.chief->claim.blamed || diagnosis.is("cpu_contention")) &&
               phase.state != State::Stopped;
    if (diagnosis.isExcess() || phase.isRunnable() || suspect.episode.measured)
        return true;
    if (phase.state == State::Stopped)
        return !inputs.isHousekeeper(suspect.thread);
    if (diagnosis.cause->rank > 0)
        return diagnosis.isProved || suspect.kind != Suspect::Sleep || !diagnosis.is("user_lock");
    // A task that keeps to its period for many cycles does not leave it to rest.
    const bool breaksRhythm =
        suspect.missesPeriod() && suspect.habits->episodes.count >= 20 && suspect.habits->keepsPeriod;
    if (phase.state == State::Sleeping)
        return suspect.isSpike() && !diagnosis.is("none") &&
               (breaksRhythm || (diagnosis.is("own_work") && awaitsAnswer(inputs, suspect, phase)));
    // msleep is uninterruptible too, and so is a parent's wait in vfork, and the rest of some kernel threads.
    const Waking waking = inputs.wakingOf(suspect.thread, phase);
    const bool byChild = waking.task && inputs.schedule.of(*waking.task).parent == suspect.thread;
    const bool isIdling =
        phase.range.length() >= 100ms && !suspect.habits->blocked.isExceededBy(phase.range.length());
    return phase.state == State::Uninterruptible &&
           (breaksRhythm || (!waking.byTimer() && !byChild && !isIdling));
}

} // namespace tracefin::latency
