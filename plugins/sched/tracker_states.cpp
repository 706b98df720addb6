// What threads and CPUs do: runs, waits and wake-ups.

#include "model/base/parallel.h"
#include "plugins/sched/tracker.h"

namespace tracefin::sched {

[[gnu::flatten]] void Tracker::follow(std::span<const Note> notes)
{
    for (const Note& note : notes) {
        Core* const core = m_coreOfStream[slot(note.stream)];
        if (!core) [[unlikely]] {
            followWithoutCpu(note);
            continue;
        }
        const uint8_t kind = note.kind;
        m_now = note.time;
        m_core = core;
        m_byPid[slot(kIdlePid)] = core->idle;

        if (kind == Switched) {
            Life& previous = lifeOf(note.as<Switch>().previous, true);
            Life& next = lifeOf(note.as<Switch>().next);
            switchTasks(*core, previous, static_cast<TaskState>(note.detail), next);
        } else if (kind == Waking) {
            Life& life = lifeOf(note.as<Wakeup>().task);
            startWakeup(life,
                        {lifeOf(note.as<Wakeup>().emitter).thread, static_cast<Waker::Context>(note.detail)});
        } else if (kind == Woken) {
            Life& life = lifeOf(note.as<Wakeup>().task);
            finishWakeup(life, note.as<Wakeup>().emitter, static_cast<Waker::Context>(note.detail),
                         note.as<Wakeup>().target);
        } else {
            followRare(note);
        }
    }
}

SpanList& Tracker::spansOf(Core& core)
{
    if (!core.spans) [[unlikely]]
        core.spans = (m_schedule->cpus[slot(core.cpu)] = std::make_unique<SpanList>()).get();
    return *core.spans;
}

void Tracker::switchTasks(Core& core, Life& previous, TaskState left, Life& next)
{
    if (core.current != &previous) [[unlikely]]
        adopt(core, previous);
    if (core.current == &previous) [[likely]]
        leave(core, previous, left);
    // Only damage switches from a dying thread to itself.
    if (!next.isDead) [[likely]]
        run(core, next, m_now, false);
}

void Tracker::leave(Core& core, Life& life, TaskState left)
{
    if (left == TaskState::Dead && !life.isIdle) [[unlikely]]
        return die(life);
    writeRun(core, life);
    life.since = m_now;
    life.state = State::Absent;
    if (life.isIdle)
        return;
    static constexpr std::array kStates{State::Preempted, State::Sleeping, State::Uninterruptible,
                                        State::Stopped};
    life.state = kStates[slot(left)];
    life.wokenEarly &= left != TaskState::Runnable;
    if (life.inFutexLock && left != TaskState::Runnable)
        life.history->futexWaits.push_back({m_now, *life.inFutexLock});
}

/// The thread that leaves the CPU is not the one that was last seen to get it.
void Tracker::adopt(Core& core, Life& life)
{
    if (core.current)
        dropRun(core);
    if (life.state == State::Running)
        return;
    if (life.state == State::Woken && life.wakeupIsGuess && core.lastLoss == kMinTime) {
        life.state = State::Absent;
        life.since = std::max(m_threads[life.thread].life.start, m_schedule->range.start);
        life.history->known.start = kMaxTime;
        life.history->moves.clear();
    }
    life.crossesLoss = true;
    life.wokenEarly = false;
    run(core, life, std::min(std::max({core.blindUntil, core.since, life.since}), m_now), true);
}

void Tracker::run(Core& core, Life& life, Timestamp since, bool foundRunning)
{
    if (life.state == State::Absent) {
        if (!life.isIdle) [[unlikely]] {
            life.history->known.start = std::min(life.history->known.start, since);
            if (life.history->parent && !foundRunning)
                waitFromBirth(core, life);
        }
    } else if (life.state == State::Running) [[unlikely]] {
        // The CPUs' clocks disagree, or its switch-out is missing.
        endRun(coreOf(life));
    } else {
        if (life.wokenEarly) [[unlikely]] {
            life.state = State::Woken;
            life.awaitsQueue = true;
        }
        if (life.state == State::Woken || life.state == State::Preempted)
            moveQueue(life, core.cpu);
        else if (m_hasWakeups)
            life.crossesLoss |= m_lastLossAnywhere > life.since; // Its wake-up may have been on any CPU.
        endWait(life, since);
    }
    if (core.since < since) [[unlikely]]
        m_log.append(spansOf(core), {core.since, since - core.since, Schedule::kUnknownRunner});
    life.state = State::Running;
    life.since = core.since = since;
    life.cpu = core.cpu;
    life.wokenEarly = life.wakeupIsGuess = life.awaitsQueue = life.crossesLoss = false;
    core.current = &life;
    core.detail = foundRunning ? History::kFoundRunning : 0;
}

void Tracker::writeRun(Core& core, const Life& life)
{
    SpanList& spans = spansOf(core);
    const Timestamp start = std::exchange(core.since, m_now);
    const Duration length = m_now - start;
    core.current = nullptr;
    core.blindUntil = kMaxTime;
    if (!life.isIdle) {
        m_log.append(spans, {start, length, raw(life.thread) + 1});
        m_log.append(life.history->runs, {start, length, static_cast<uint32_t>(core.cpu), core.detail});
    }
}

/// Without a switch that would tell what the current thread does next.
void Tracker::endRun(Core& core)
{
    Life& life = *core.current;
    writeRun(core, life);
    life.state = life.isIdle ? State::Absent : State::Unknown;
    life.since = m_now;
}

/// Nobody can tell how long the current thread really ran.
void Tracker::dropRun(Core& core)
{
    Life& life = *std::exchange(core.current, nullptr);
    life.state = life.isIdle ? State::Absent : State::Unknown;
    life.wokenEarly = false;
    core.blindUntil = kMaxTime;
}

/// On its CPU, during its current state.
bool Tracker::hasLostEvents(const Life& life) const
{
    if (m_lastLossAnywhere <= life.since) [[likely]]
        return false;
    return life.cpu == kUnknownCpu || m_cores[slot(life.cpu)].lastLoss > life.since;
}

void Tracker::endWait(Life& life, Timestamp end, bool isOpen)
{
    const bool crossesLoss = std::exchange(life.crossesLoss, false) || hasLostEvents(life);
    const State state = life.state == State::Sleeping && crossesLoss ? State::Unknown : life.state;
    const Timestamp start = std::exchange(life.since, end);
    if (state != State::Sleeping && (end > start || state != State::Unknown)) {
        Span wait = Phase{{start, end}, state, life.cpu, crossesLoss, isOpen}.packed();
        wait.detail = life.waker & -uint32_t{state == State::Woken};
        m_log.append(life.history->waits, wait);
    }
}

void Tracker::enter(Life& life, State state)
{
    life.wakeupIsGuess = life.state == State::Absent && !life.history->parent;
    if (life.state == State::Absent) [[unlikely]]
        life.history->known.start = life.since = m_now;
    else
        endWait(life, m_now);
    life.state = state;
    life.wokenEarly = false;
}

void Tracker::moveQueue(Life& life, Cpu to)
{
    // Until a woken thread is queued, its CPU is just where it ran last.
    if (!life.awaitsQueue && life.cpu != to) [[unlikely]] {
        life.history->moves.push_back({m_now, life.cpu});
        life.crossesLoss |= hasLostEvents(life);
    }
    life.cpu = to;
}

void Tracker::startWakeup(Life& life, Waker waker)
{
    m_hasWakeups = true;
    if (life.isIdle || life.state == State::Preempted)
        return;
    life.waker = waker.packed();
    if (life.state == State::Running) {
        life.wokenEarly = true;
        return;
    }
    // It cannot be woken twice without having run.
    if (life.state == State::Woken) [[unlikely]]
        life.state = State::Unknown;
    const bool wasGuess = life.wakeupIsGuess;
    enter(life, State::Woken);
    life.wakeupIsGuess &= !wasGuess;
    life.awaitsQueue = true;
}

void Tracker::finishWakeup(Life& life, Pid emitter, Waker::Context context, Cpu target)
{
    m_hasWakeups = m_hasQueueEvents = true;
    if (life.state != State::Woken) {
        const Waker waker{lifeOf(emitter).thread, context};
        if (life.isIdle || life.state == State::Running || life.state == State::Preempted) {
            life.wokenEarly = false;
            return;
        }
        const bool knowsWaker = life.wokenEarly;
        enter(life, State::Woken);
        life.waker = knowsWaker ? life.waker : waker.packed();
        life.awaitsQueue = true;
    }
    moveQueue(life, knownCpu(target));
    life.awaitsQueue = false;
}

void Tracker::migrate(Pid pid, Cpu to)
{
    Life* const life = pid == kIdlePid ? nullptr : holderOf(pid);
    if (life && (life->state == State::Woken || life->state == State::Preempted)) {
        life->awaitsQueue &= m_hasQueueEvents;
        moveQueue(*life, knownCpu(to));
    }
}

void Tracker::loseEvents(TimeRange gap)
{
    if (m_core->current) {
        m_core->current->wokenEarly = false;
        endRun(*m_core);
    }
    m_core->blindUntil = m_core->lastLoss = gap.end;
    m_lastLossAnywhere = std::max(m_lastLossAnywhere, gap.end);
}

std::shared_ptr<Schedule> Tracker::finish(Timestamp end)
{
    m_now = m_schedule->range.end = end;
    m_schedule->hasWakeups = m_hasWakeups;
    const bool hasSwitches = std::ranges::any_of(m_cores, &Core::spans) || !m_ownCores.empty();
    for (Life& life : m_lives) {
        if (life.state != State::Absent && life.state != State::Running) {
            life.state = hasSwitches ? life.state : State::Unknown;
            endWait(life, end, true);
        }
    }
    std::vector<SpanList*> lists;
    for (Core& core : m_cores) {
        if (core.current)
            endRun(core);
        else if (core.since < end && (core.spans || core.lastLoss != kMinTime) && hasSwitches)
            m_log.append(spansOf(core), {core.since, end - core.since, Schedule::kUnknownRunner});
        if (core.spans)
            lists.push_back(core.spans);
    }
    for (auto& [thread, own] : m_ownCores) {
        if (own.first.current)
            endRun(own.first);
    }
    setSpansAside();
    packSpans();
    for (const Life& life : m_lives) {
        History& history = *life.history;
        // Wake-ups alone say nothing of how long anyone waited.
        if (!hasSwitches) {
            history.waits = {};
            history.known = {kMaxTime, kMaxTime};
        }
        if (!life.isDead)
            lists.insert(lists.end(), {&history.runs, &history.waits});
    }
    parallelFor(lists.size(), [&](size_t index) { lists[index]->seal(m_schedule->arena); });
    m_lives = std::deque<Life>();
    m_byPid = std::vector<Life*>();
    return m_schedule;
}

} // namespace tracefin::sched
