#include "plugins/latency/survey.h"

#include "model/base/parallel.h"
#include "plugins/latency/measurements.h"

namespace tracefin::latency {

using namespace sched;

namespace {

struct Floors {
    /// For a delay that is unusual for its task.
    Duration unusual;
    /// The same where too little of the task is known to say what is usual.
    Duration unknown;
    /// For one that the task suffers all the time.
    Duration chronic;
    Duration blocked;
};
constexpr Floors kRealTimeFloors{250us, 1ms, 5ms, 10ms};
constexpr Floors kOrdinaryFloors{10ms, 10ms, 100ms, 100ms};
constexpr size_t kMostSuspects = 20'000;
constexpr size_t kMostPerTask = 2000;
constexpr size_t kMostLongest = 256;
constexpr size_t kLongestPerTask = 16;

void keepLargest(std::vector<Suspect>& suspects, size_t count)
{
    std::ranges::stable_sort(suspects, std::greater(), &Suspect::importance);
    suspects.resize(std::min(suspects.size(), count));
}

/// Judges the episodes and waits of one task by its own habits.
class TaskJudge {
public:
    TaskJudge(const CauseInputs& inputs, ThreadId thread, std::optional<Duration> limit)
        : m_inputs(inputs),
          m_thread(thread),
          m_limit(limit),
          m_isEverUrgent(!inputs.isHousekeeper(thread) &&
                         std::ranges::any_of(inputs.schedule.of(thread).priorities, isRealTime,
                                             &History::Priority::value)),
          m_least(limit.value_or((m_isEverUrgent ? kRealTimeFloors : kOrdinaryFloors).unusual)),
          m_history(historyOf(inputs, thread, std::min(m_least, kRealTimeFloors.unusual))),
          m_habits(std::make_shared<const Habits>(m_history.habits))
    {
    }

    const TaskHistory& history() const { return m_history; }
    const std::shared_ptr<const Habits>& habits() const { return m_habits; }
    bool mayStandOut(const Episode& episode) const { return episode.range.length() >= m_least; }

    Suspect judge(const Episode& episode) const
    {
        Suspect suspect{Suspect::Usual, m_thread, episode, m_habits};
        if (!mayStandOut(episode) || episode.crossesLoss)
            return suspect;
        if (m_limit && episode.delay.length() > *m_limit && m_habits->period)
            return rated(suspect, Suspect::OverLimit, episode.delay.length(), 1);
        if (!m_habits->episodes.isKnown() || (!episode.isWhole && !m_habits->period))
            return suspect;
        const Floors floors = floorsAt(episode.range.start);
        const Duration excess = suspect.excess();
        const Duration lost = episode.waiting() - m_habits->waiting.median;
        if (excess < floors.unusual || (m_limit && lost > excess / 2))
            return suspect;
        if (suspect.missesPeriod() && m_habits->episodes.median < *m_habits->period)
            return rated(suspect, Suspect::Cycle, excess, 2);
        // A task whose work varies a lot has no usual length to exceed, so only its waits can stand out.
        const bool wasHeld = lost >= floors.unusual && lost >= excess / 2;
        const bool isFarOver = m_habits->episodes.isExceededBy(episode.range.length()) &&
                               (wasHeld || m_habits->period || m_habits->episodes.isSteady());
        const bool waitsFarLonger =
            wasHeld && lost >= floors.chronic && m_habits->waiting.isExceededBy(episode.waiting());
        return isFarOver || waitsFarLonger ? rated(suspect, Suspect::Cycle, excess, 1) : suspect;
    }

    Suspect judge(const Wait& wait) const
    {
        Suspect suspect{Suspect::Usual, m_thread, frameOf(wait), m_habits};
        const Duration length = wait.range.length();
        const Episode* episode = wait.episode ? &m_history.episodes[*wait.episode] : nullptr;
        if (length < m_least)
            return suspect;
        if (m_limit && episode && (wait.phase.state != State::Sleeping || wait.isForLock))
            return m_habits->period ? suspect : rated(suspect, Suspect::OverLimit, length, 1);
        const Floors floors = floorsAt(wait.range.start);
        if (length < floors.unusual ||
            (episode && m_habits->period && episode->range.length() <= *m_habits->period))
            return suspect;
        const bool isLong = length >= floors.chronic ||
                            (m_habits->episodes.isKnown() ? m_habits->episodes.isExceededBy(length)
                                                          : length >= floors.unknown);
        if (wait.phase.isRunnable()) {
            const bool isUnusual = m_habits->queued.isExceededBy(length);
            // A deadline task that yields waits like this in every period.
            const bool isChronic =
                length >= floors.chronic && m_inputs.priorityAt(m_thread, wait.range.start) >= 0;
            return (isUnusual && isLong) || isChronic
                       ? rated(suspect, Suspect::LongWait, length, isUnusual ? 1 : 0.1)
                       : suspect;
        }
        if (wait.phase.state == State::Sleeping && !wait.isForLock) {
            const Spread& usual = m_habits->awaitingFor(wait.phase.waker.thread.value_or(ThreadId{}));
            return isLong && (!usual.isKnown() || length / 3 > usual.high)
                       ? rated(suspect, Suspect::Sleep, length, 0.5)
                       : suspect;
        }
        const bool isUnusual = (wait.isForLock ? m_habits->awaiting : m_habits->blocked).isExceededBy(length);
        const bool mayMatter = length >= floors.blocked || isUrgent(m_inputs, m_thread, wait.range.start);
        return isLong && mayMatter && (isUnusual || wait.isForLock)
                   ? rated(suspect, Suspect::LongWait, length, 0.25)
                   : suspect;
    }

    /// The episode of a wait, unless that says little about it: a busy task's may last the whole trace.
    Episode frameOf(const Wait& wait) const
    {
        Episode frame = Episode::of(wait.range);
        frame.woken = wait.phase.range.start;
        if (wait.episode) {
            const Episode& episode = m_history.episodes[*wait.episode];
            const bool isOrdinary =
                m_habits->episodes.isKnown() && !m_habits->episodes.isExceededBy(episode.range.length());
            if (episode.range.length() <= 2 * wait.range.length() || (isOrdinary && m_habits->period))
                frame = episode;
        }
        frame.delay = wait.range;
        return frame;
    }

    Wait waitAt(Timestamp time) const
    {
        const Phase phase = m_inputs.schedule.phaseAt(m_thread, time);
        Wait wait{phase, phase.range.clippedTo(m_inputs.schedule.range)};
        const Episode* episode = m_history.episodeAt(time);
        if (!episode)
            return wait;
        wait.episode = episode - m_history.episodes.data();
        if (const TimeRange first{episode->range.start, std::min(episode->started, episode->range.end)};
            time < episode->woken || (phase.state == State::Woken && phase.range.start == episode->woken)) {
            wait.phase = m_inputs.schedule.wakeupAt(m_thread, episode->woken).value_or(phase);
            wait.range = {first.start, wait.phase.range.end};
        }
        const auto kept = std::ranges::find(m_history.waits, wait.range, &Wait::range);
        return kept != m_history.waits.end() ? *kept : wait;
    }

private:
    Floors floorsAt(Timestamp time) const
    {
        Floors floors =
            m_isEverUrgent && isUrgent(m_inputs, m_thread, time) ? kRealTimeFloors : kOrdinaryFloors;
        floors.unusual = m_limit.value_or(floors.unusual);
        return floors;
    }

    Suspect rated(Suspect suspect, Suspect::Kind kind, Duration harm, double weight) const
    {
        suspect.kind = kind;
        suspect.importance =
            share(harm, 1ms) * urgencyOf(m_inputs, m_thread, suspect.episode.delay.end) * weight;
        return suspect;
    }

    const CauseInputs& m_inputs;
    ThreadId m_thread;
    std::optional<Duration> m_limit;
    bool m_isEverUrgent;
    Duration m_least;
    TaskHistory m_history;
    std::shared_ptr<const Habits> m_habits;
};

Survey surveyOfTask(const CauseInputs& inputs, const Scope& scope, ThreadId thread)
{
    const auto limit = scope.limits.find(thread);
    const TaskJudge judge(inputs, thread,
                          limit == scope.limits.end() ? std::nullopt : std::optional(limit->second));
    const TaskHistory& history = judge.history();
    const auto isInScope = [&](TimeRange delay) {
        return scope.range.contains(delay.start) &&
               (!scope.cpus ||
                scope.has(inputs.schedule.phaseAt(thread, std::max(delay.start, delay.end - 1ns)).cpu));
    };
    Survey survey{.taskCount = 1, .worstQueueing = history.habits.worstQueueing, .worstQueued = thread};
    std::vector<bool> isTaken(history.episodes.size());
    const Episode* longest = nullptr;
    const Episode* heaviest = nullptr;
    for (size_t index = 0; index < history.episodes.size(); ++index) {
        const Episode& episode = history.episodes[index];
        if (episode.crossesLoss || !isInScope(episode.delay))
            continue;
        ++survey.episodeCount;
        longest = !longest || episode.delay.length() > longest->delay.length() ? &episode : longest;
        heaviest = !heaviest || episode.waiting() > heaviest->waiting() ? &episode : heaviest;
        if (!judge.mayStandOut(episode))
            continue;
        if (Suspect suspect = judge.judge(episode); suspect.isSpike()) {
            // A long sleep may turn out to be a rest, which must not hide the waits around it.
            isTaken[index] =
                episode.asleep < episode.range.length() / 2 && episode.running < episode.range.length() / 2;
            survey.suspects.push_back(std::move(suspect));
        }
    }
    for (const Wait& wait : history.waits) {
        if (!isInScope(wait.range) || (wait.episode && isTaken[*wait.episode]))
            continue;
        Suspect suspect = judge.judge(wait);
        if (suspect.isSpike())
            survey.suspects.push_back(std::move(suspect));
        else if (wait.episode)
            survey.longest.push_back(std::move(suspect));
    }
    if (longest && !longest->delay.empty())
        survey.longest.push_back(judge.judge(judge.waitAt(longest->delay.start)));
    if (heaviest && history.habits.period && heaviest->isWhole)
        survey.longest.push_back(judge.judge(*heaviest));
    survey.longest.insert(survey.longest.begin(), survey.suspects.begin(), survey.suspects.end());
    for (Suspect& each : survey.longest)
        each.importance =
            share(each.kind == Suspect::Cycle ? each.episode.range.length()
                                              : std::max(each.episode.waiting(), each.episode.delay.length()),
                  1ms);
    // Most sleeps turn out to be rests, and must not crowd out real delays.
    std::erase_if(survey.longest, [](const Suspect& each) { return each.kind == Suspect::Sleep; });
    keepLargest(survey.longest, kLongestPerTask);
    // If the longest of all is such a rest, the task's worst delay is its longest wait for a CPU.
    if (longest && !inputs.schedule.phaseAt(thread, longest->delay.end - 1ns).isRunnable()) {
        TimeRange queued{kMinTime, kMinTime};
        inputs.schedule.forEachDelay(thread, scope, [&](const Phase& phase) {
            if (!phase.isOpen && !phase.crossesLoss && phase.range.length() > queued.length())
                queued = phase.range;
        });
        if (!queued.empty())
            survey.longest.emplace_back(judge.judge(judge.waitAt(queued.start))).importance =
                share(queued.length(), 1ms);
    }
    keepLargest(survey.suspects, kMostPerTask);
    return survey;
}

} // namespace

Duration Suspect::excess() const
{
    const bool hasUsual = habits->episodes.isKnown() && (episode.isWhole || episode.running > 0ns);
    return std::max(0ns, episode.range.length() - (hasUsual ? habits->episodes.median : episode.running));
}

Survey surveyOf(const CauseInputs& inputs, const Scope& scope, Progress& progress)
{
    const auto threads = inputs.schedule.threadsIn(scope);
    std::vector<Survey> byThread(threads.size());
    parallelFor(threads.size(), [&](size_t index) {
        progress.check();
        byThread[index] = surveyOfTask(inputs, scope, threads[index]);
    });
    Survey all;
    addMeasurements(inputs, scope, all);
    for (Survey& each : byThread) {
        std::ranges::move(each.suspects, std::back_inserter(all.suspects));
        std::ranges::move(each.longest, std::back_inserter(all.longest));
        all.episodeCount += each.episodeCount;
        all.taskCount += each.taskCount;
        if (each.worstQueueing > all.worstQueueing) {
            all.worstQueueing = each.worstQueueing;
            all.worstQueued = each.worstQueued;
        }
        each = {};
        if (all.longest.size() > 8 * kMostLongest)
            keepLargest(all.longest, kMostLongest);
        if (all.suspects.size() > 4 * kMostSuspects)
            keepLargest(all.suspects, kMostSuspects);
    }
    keepLargest(all.longest, kMostLongest);
    keepLargest(all.suspects, kMostSuspects);
    return all;
}

Suspect suspectAt(const CauseInputs& inputs, ThreadId thread, Timestamp time, bool meansPhase)
{
    const TaskJudge judge(inputs, thread, {});
    const Wait wait = judge.waitAt(time);
    const bool isRunning = wait.phase.state == State::Running;
    const Episode* episode = judge.history().episodeAt(time);
    if (episode && !(meansPhase && episode->range.length() > 2 * wait.range.length())) {
        Suspect whole = judge.judge(*episode);
        whole.episode.delay = isRunning ? episode->delay : wait.range;
        if (whole.isSpike() || (isRunning && episode->isWhole && whole.habits->episodes.isKnown()))
            return whole;
    }
    if (isRunning || wait.phase.state == State::Absent || (!episode && !wait.phase.waker.thread))
        return {Suspect::Usual, thread, Episode::of(wait.range), judge.habits()};
    Suspect single = judge.judge(wait);
    // A sleep that a timer or an interrupt ended is the task's own rest.
    if (!episode && !inputs.wakingOf(thread, wait.phase).task) {
        // Only timer events tell a pause of several periods from a timer that was late.
        const bool mayBeLate = !inputs.timers.areRecorded && single.habits->isPause(wait.range.length());
        single.kind = mayBeLate ? Suspect::LongWait : Suspect::Usual;
    }
    return single;
}

Suspect suspectOver(const CauseInputs& inputs, ThreadId thread, TimeRange range)
{
    const TaskJudge judge(inputs, thread, {});
    Suspect suspect{Suspect::Usual, thread, Episode::of(range), judge.habits()};
    if (const Episode* middle = judge.history().episodeAt(middleOf(range));
        middle && middle->range.clippedTo(range).length() >= range.length() / 2)
        suspect.kind = judge.judge(*middle).kind;
    return suspect;
}

bool isUrgent(const CauseInputs& inputs, ThreadId thread, Timestamp time)
{
    return isRealTime(inputs.priorityAt(thread, time)) && !inputs.isHousekeeper(thread);
}

double urgencyOf(const CauseInputs& inputs, ThreadId thread, Timestamp time)
{
    const int priority = inputs.priorityAt(thread, time);
    if (!isRealTime(priority))
        return std::exp2((kDefaultPriority - std::min(priority, 139)) / 10.0) *
               (inputs.isHousekeeper(thread) ? 0.25 : 1);
    return inputs.isHousekeeper(thread) ? 1 : 200 - std::max(priority, -1);
}

} // namespace tracefin::latency
