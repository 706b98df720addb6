#include "plugins/latency/episodes.h"

#include <random>

namespace tracefin::latency {

using namespace sched;

namespace {

constexpr size_t kFewestForPeriod = 8;
constexpr double kPeriodTolerance = 0.1;

/// An even sample of many values, which is the same in every run.
template <typename T>
class Reservoir {
public:
    void add(const T& value)
    {
        constexpr size_t kSize = 256;
        if (++count <= kSize)
            values.push_back(value);
        else if (const size_t place = m_random() * count >> 31; place < kSize)
            values[place] = value;
    }

    size_t count = 0;
    std::vector<T> values;

private:
    std::minstd_rand m_random;
};

/// Reads a SpanList one span at a time.
class SpanCursor {
public:
    explicit SpanCursor(const SpanList& spans) : m_spans(spans) {}

    /// Null at the end.
    const Span* peek()
    {
        if (m_rest.empty() && m_page < m_spans.pageCount())
            m_rest = m_spans.unpack(m_page++, m_buffer);
        return m_rest.empty() ? nullptr : m_rest.data();
    }
    void pop() { m_rest = m_rest.subspan(1); }

private:
    const SpanList& m_spans;
    SpanList::Unpacked m_buffer;
    std::span<const Span> m_rest;
    size_t m_page = 0;
};

/// Cuts one thread's runs and waits into episodes.
class EpisodeCutter {
public:
    EpisodeCutter(const CauseInputs& inputs, ThreadId thread, Duration shortestWait, bool isTimerDriven)
        : m_inputs(inputs),
          m_thread(thread),
          m_pid(inputs.pidOf(thread)),
          m_history(inputs.schedule.of(thread)),
          m_shortestWait(shortestWait),
          m_hasTimers(inputs.timers.wakeups.contains(m_pid))
    {
        m_result.habits.isTimerDriven = isTimerDriven;
    }

    TaskHistory run()
    {
        SpanCursor runs(m_history.runs);
        SpanCursor waits(m_history.waits);
        m_reached = m_history.known.start;
        m_result.episodes.reserve(m_history.runs.size());
        while (runs.peek() || waits.peek()) {
            if (const Span* wait = waits.peek();
                wait && (!runs.peek() || wait->start <= runs.peek()->start)) {
                addWait(Phase::unpacked(*wait));
                waits.pop();
            } else {
                addRun(*runs.peek());
                runs.pop();
            }
        }
        if (m_isOpen && m_reached >= m_inputs.schedule.range.end)
            current().isWhole = false;
        learnHabits();
        return std::move(m_result);
    }

    /// A task that mostly waits for others is driven by them, whatever timers it has too.
    bool restsOnTimers() const { return m_restsOnTimers; }

private:
    Episode& current() { return m_result.episodes.back(); }

    void begin(Timestamp due, Timestamp woken, bool isWhole)
    {
        m_result.episodes.push_back({{due, woken}, woken, kMaxTime, {}, {}, {due, due}, isWhole});
        m_isOpen = true;
    }

    void extend(Timestamp start, Timestamp end)
    {
        if (!m_isOpen)
            begin(start, start, false);
        m_reached = current().range.end = end;
    }

    void addRun(const Span& run)
    {
        // Where the wake-up is not in the trace, a sleep shows only as the time between two runs.
        if (const auto sleep = std::exchange(m_sleep, {}))
            addBlocked(*sleep);
        else if (m_wasRunning && run.start > m_reached)
            begin(run.start, run.start, true);
        extend(run.start, run.end());
        current().running += run.duration;
        current().started = std::min(current().started, run.start);
        m_wasRunning = true;
        m_cpu = static_cast<Cpu>(run.label);
    }

    void addWait(const Phase& phase)
    {
        if (phase.state == State::Woken)
            endSleep(phase);
        m_wasRunning = false;
        if (phase.crossesLoss || phase.state == State::Unknown) {
            if (m_isOpen)
                current().crossesLoss = true;
            m_isOpen = false;
            m_reached = phase.range.end;
            m_sleep.reset();
        } else if (phase.isRunnable()) {
            extend(phase.range.start, phase.range.end);
            const bool isFirst = current().started == kMaxTime && current().woken == phase.range.start;
            m_queued.add(phase.range.length());
            if (!phase.isOpen)
                m_result.habits.worstQueueing = std::max(m_result.habits.worstQueueing, phase.range.length());
            keep(phase, {isFirst ? current().range.start : phase.range.start, phase.range.end});
        } else if (phase.isOpen) {
            addBlocked(phase);
        } else {
            // What it was for shows in the wake-up after it.
            m_sleep = phase;
        }
    }

    void addBlocked(const Phase& phase)
    {
        extend(phase.range.start, phase.range.end);
        m_blocked.add(phase.range.length());
        keep(phase, phase.range);
    }

    void endSleep(const Phase& wakeup)
    {
        const Timestamp woken = wakeup.range.start;
        const bool isFirstSign = m_result.episodes.empty() && !m_sleep && m_reached >= woken;
        Phase sleep = std::exchange(m_sleep, {}).value_or(Phase{{m_reached, woken}, State::Sleeping, m_cpu});
        sleep.waker = wakeup.waker;
        const TimerWakeup* timer = m_hasTimers ? m_inputs.timers.wakeupOf(m_pid, sleep.range) : nullptr;
        const bool isForLock = isLockWait(sleep);
        const bool byTask = !timer && !isFirstSign && isEndedByTask(sleep);
        const bool isTimerDriven = m_result.habits.isTimerDriven;
        const bool isInside =
            sleep.state == State::Sleeping
                ? isForLock || (isTimerDriven && byTask && !m_inputs.timers.hasTimeout(m_pid, sleep.range))
                : sleep.state == State::Stopped || isTimerDriven || !timer || !timer->isOwn;
        if (sleep.state == State::Sleeping && byTask)
            m_awaiting.add({*sleep.waker.thread, sleep.range.length()});
        if (isInside && !isFirstSign) {
            extend(sleep.range.start, woken);
            if (sleep.state == State::Sleeping)
                current().asleep += sleep.range.length();
            else
                m_blocked.add(sleep.range.length());
            return keep(sleep, sleep.range, isForLock);
        }
        if (byTask && sleep.range.length() >= m_shortestWait)
            m_result.waits.push_back({sleep, sleep.range});
        m_rests.add(sleep.range.length());
        begin(timer && !isFirstSign ? std::clamp(timer->due, sleep.range.start, woken) : woken, woken, true);
    }

    bool isLockWait(const Phase& sleep) const
    {
        const auto& waits = m_history.futexWaits;
        const auto found = std::ranges::lower_bound(waits, sleep.range.start, {}, &History::FutexWait::since);
        return found != waits.end() && found->since == sleep.range.start && found->isLock;
    }

    bool isEndedByTask(const Phase& sleep) const
    {
        if (!sleep.waker.thread || sleep.waker.context == Waker::HardIrq ||
            m_inputs.isHandlerThread(*sleep.waker.thread))
            return false;
        // This is the usual case, and it comes by the million.
        if (m_inputs.hasContextFlags && sleep.waker.context == Waker::Task)
            return sleep.waker.thread != m_thread && !m_inputs.threads[*sleep.waker.thread].idleOf;
        const Waking waking = m_inputs.wakingOf(m_thread, sleep);
        return waking.task && (!waking.isDoubtful || m_inputs.hasContextFlags);
    }

    void keep(const Phase& phase, TimeRange range, bool isForLock = false)
    {
        if (range.length() > current().delay.length())
            current().delay = range;
        if (range.length() >= m_shortestWait)
            m_result.waits.push_back({phase, range, isForLock, m_result.episodes.size() - 1});
    }

    void learnHabits()
    {
        std::vector<Timestamp> starts;
        for (const Episode& episode : m_result.episodes) {
            if (episode.isWhole && !episode.crossesLoss) {
                m_sample.add(static_cast<size_t>(&episode - m_result.episodes.data()));
                starts.push_back(episode.range.start);
            }
        }
        const auto spreadBy = [&](const auto& measure) {
            std::vector<Duration> values;
            values.reserve(m_sample.values.size());
            for (const size_t index : m_sample.values)
                values.push_back(std::invoke(measure, m_result.episodes[index]));
            return Spread::of(std::move(values));
        };
        Habits& habits = m_result.habits;
        habits.period = periodOf(starts);
        size_t pauses = 0;
        for (size_t index = 1; habits.period && index < starts.size(); ++index)
            pauses += (starts[index] - starts[index - 1]) / 3 > *habits.period;
        habits.keepsPeriod = habits.period && pauses <= 2;
        habits.episodes = spreadBy([](const Episode& episode) { return episode.range.length(); });
        habits.waiting = spreadBy(&Episode::waiting);
        habits.running = spreadBy(&Episode::running);
        habits.rests = Spread::of(m_rests.values);
        m_restsOnTimers = spreadBy(&Episode::asleep).high <= habits.rests.median;
        habits.queued = Spread::of(m_queued.values);
        habits.blocked = Spread::of(m_blocked.values);
        std::map<ThreadId, std::vector<Duration>> byWaker;
        std::vector<Duration> all;
        for (const auto& [waker, length] : m_awaiting.values)
            byWaker[waker].push_back(all.emplace_back(length));
        habits.awaiting = Spread::of(std::move(all));
        for (auto& [waker, lengths] : byWaker) {
            if (const Spread spread = Spread::of(std::move(lengths)); spread.isKnown())
                habits.awaitingByWaker[waker] = spread;
        }
    }

    const CauseInputs& m_inputs;
    ThreadId m_thread;
    Pid m_pid;
    const History& m_history;
    Duration m_shortestWait;
    bool m_hasTimers;

    TaskHistory m_result;
    Timestamp m_reached;
    bool m_restsOnTimers = false;
    Cpu m_cpu{};
    bool m_isOpen = false;
    bool m_wasRunning = false;
    std::optional<Phase> m_sleep;
    /// Indices of episodes.
    Reservoir<size_t> m_sample;
    Reservoir<Duration> m_queued, m_blocked, m_rests;
    Reservoir<std::pair<ThreadId, Duration>> m_awaiting;
};

/// Timers must end a fair part of its sleeps. Without timer events, any hardware interrupt may be one.
bool mayBeTimerDriven(const CauseInputs& inputs, ThreadId thread)
{
    constexpr size_t kPagesSampled = 4;
    constexpr size_t kEnough = kPagesSampled * SpanList::kPageSize / 20 + 1;
    const SpanList& waits = inputs.schedule.of(thread).waits;
    size_t wakeups = 0;
    size_t byTimer = 0;
    SpanList::Unpacked buffer;
    for (size_t page = 0; page < waits.pageCount(); page += waits.pageCount() / kPagesSampled + 1) {
        for (const Span& span : waits.unpack(page, buffer)) {
            const Phase phase = Phase::unpacked(span);
            if (phase.state != State::Woken)
                continue;
            ++wakeups;
            const bool isTimer =
                inputs.timers.areRecorded
                    ? inputs.timers.wakeupOf(inputs.pidOf(thread), {span.start, span.start}) != nullptr
                    : phase.waker.context == Waker::HardIrq;
            // A driver's short sleeps are no cycle.
            byTimer += isTimer && byTimer < kEnough &&
                       inputs.schedule.phaseAt(thread, span.start - 1ns).state == State::Sleeping;
        }
    }
    return byTimer >= 4 && byTimer * 20 >= wakeups;
}

/// Without timer events, a late timer shows only as a wake-up off the task's beat. One that is on the beat,
/// after some periods, may be a pause that the task chose.
void inferLateTimers(TaskHistory& history)
{
    const Duration period = *history.habits.period;
    auto& episodes = history.episodes;
    Reservoir<Duration> errors;
    for (size_t index = 1; index < episodes.size(); ++index)
        errors.add(std::chrono::abs(episodes[index].woken - episodes[index - 1].woken - period));
    const Duration tolerance =
        std::min(3 * Spread::of(errors.values).high + 10us, scaled(period, kPeriodTolerance));
    const auto isOnBeat = [&](Duration interval) { return (interval + tolerance) % period <= 2 * tolerance; };
    std::vector<std::pair<Episode*, Timestamp>> late;
    for (size_t index = 2; index + 1 < episodes.size(); ++index) {
        const Episode& last = episodes[index - 1];
        const Duration interval = episodes[index].woken - last.woken;
        const Timestamp due = last.woken + period * (last.range.length() / period + 1);
        const bool resumes = episodes[index + 1].woken - episodes[index].range.end <= period + tolerance;
        if (last.isWhole && !last.crossesLoss && episodes[index].isWhole && resumes && !isOnBeat(interval) &&
            isOnBeat(last.woken - episodes[index - 2].woken) && episodes[index].woken > due)
            late.emplace_back(&episodes[index], due);
    }
    if (late.size() * 20 > episodes.size())
        return;
    for (const auto& [episode, due] : late) {
        episode->range.start = due;
        episode->dueIsInferred = true;
        if (const TimeRange first{due, std::min(episode->started, episode->range.end)};
            first.length() > episode->delay.length())
            episode->delay = first;
    }
}

} // namespace

Spread Spread::of(std::vector<Duration> values)
{
    if (values.empty())
        return {};
    const auto high = values.begin() + (std::ssize(values) - 1) * 9 / 10;
    const auto median = values.begin() + (std::ssize(values) - 1) / 2;
    std::ranges::nth_element(values, high);
    std::nth_element(values.begin(), median, high);
    return {values.size(), *median, *high};
}

std::optional<Duration> periodOf(std::span<const Timestamp> times)
{
    if (times.size() < kFewestForPeriod)
        return std::nullopt;
    Reservoir<Duration> intervals;
    for (size_t index = 1; index < times.size(); ++index)
        intervals.add(times[index] - times[index - 1]);
    const Duration guess = Spread::of(intervals.values).median;
    if (guess <= 0ns)
        return std::nullopt;
    Duration total{};
    size_t regular = 0;
    size_t single = 0;
    for (const Duration interval : intervals.values) {
        const int64_t count = (interval + guess / 2) / guess;
        if (count > 0 && std::chrono::abs(interval - count * guess) <= scaled(guess, kPeriodTolerance)) {
            ++regular;
            single += count == 1;
            total += count == 1 ? interval : 0ns;
        }
    }
    const size_t all = intervals.values.size();
    return regular * 10 >= all * 8 && single * 10 >= all * 6
               ? std::optional(total / static_cast<int64_t>(single))
               : std::nullopt;
}

const Spread& Habits::awaitingFor(ThreadId waker) const
{
    const auto found = awaitingByWaker.find(waker);
    return found == awaitingByWaker.end() ? awaiting : found->second;
}

const Episode* TaskHistory::episodeAt(Timestamp time) const
{
    const auto found =
        std::ranges::upper_bound(episodes, time, {}, [](const Episode& each) { return each.range.end; });
    return found != episodes.end() && found->range.start <= time ? &*found : nullptr;
}

TaskHistory historyOf(const CauseInputs& inputs, ThreadId thread, Duration shortestWait)
{
    if (mayBeTimerDriven(inputs, thread)) {
        EpisodeCutter cutter(inputs, thread, shortestWait, true);
        TaskHistory history = cutter.run();
        if (cutter.restsOnTimers()) {
            if (history.habits.period && !inputs.timers.areRecorded && history.episodes.size() >= 20)
                inferLateTimers(history);
            return history;
        }
    }
    return EpisodeCutter(inputs, thread, shortestWait, false).run();
}

} // namespace tracefin::latency
