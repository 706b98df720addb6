// What threads and CPUs do: runs, waits and wake-ups.

#include "plugins/sched/tracker.h"

namespace tracefin::sched {

[[gnu::flatten]] void Tracker::follow(std::span<const Note> notes)
{
    for (const Note& note : notes) {
        const uint8_t kind = note.kind;
        m_now = note.time;
        m_cpu = m_cpuOfStream[slot(note.stream)];
        if (slot(m_cpu) >= m_cores.size()) [[unlikely]] {
            if (m_cpu == kNoCpu)
                continue;
            addCores(m_cpu);
        }
        m_byPid[slot(kIdlePid)] = m_cores[slot(m_cpu)].idle;

        const auto context = static_cast<Waker::Context>(note.detail);
        if (kind == Switched) {
            const ThreadId previous = threadOf(note.as<Switch>().previous, true);
            switchTasks(previous, static_cast<TaskState>(note.detail), threadOf(note.as<Switch>().next));
        } else if (kind == Waking) {
            const ThreadId thread = threadOf(note.as<Wakeup>().task);
            startWakeup(thread, {threadOf(note.as<Wakeup>().emitter), context});
        } else if (kind == Woken) {
            const auto wakeup = note.as<Wakeup>();
            finishWakeup(threadOf(wakeup.task), wakeup.emitter, context, wakeup.target);
        } else {
            followRare(note);
        }
    }
}

SpanList& Tracker::spansOf(Cpu cpu)
{
    auto& spans = m_schedule->cpus[slot(cpu)];
    if (!spans) [[unlikely]]
        spans = std::make_unique<SpanList>();
    return *spans;
}

void Tracker::switchTasks(ThreadId previous, TaskState left, ThreadId next)
{
    if (m_cores[slot(m_cpu)].current != previous) [[unlikely]]
        adopt(previous);
    if (m_cores[slot(m_cpu)].current == previous) {
        Life& life = m_lives[slot(previous)];
        if (left == TaskState::Dead && !life.isIdle) {
            die(previous);
        } else {
            endRun(m_cpu);
            constexpr std::array kStates{State::Preempted, State::Sleeping, State::Uninterruptible,
                                         State::Stopped, State::Absent};
            life.state = life.isIdle ? State::Absent : kStates[slot(left)];
            life.wokenEarly &= left != TaskState::Runnable;
            if (life.inFutexLock && left != TaskState::Runnable)
                life.history->futexWaits.push_back({m_now, *life.inFutexLock});
        }
    }
    // Only damage switches from a dying thread to itself.
    if (!m_lives[slot(next)].isDead)
        run(next, m_now, false);
}

/// The thread that leaves the CPU is not the one that was last seen to get it.
void Tracker::adopt(ThreadId thread)
{
    Core& core = m_cores[slot(m_cpu)];
    Life& life = m_lives[slot(thread)];
    if (core.current != kNobody)
        dropRun(m_cpu);
    if (life.state == State::Running)
        return;
    if (life.state == State::Woken && life.wakeupIsGuess && core.lastLoss == kDawn) {
        life.state = State::Absent;
        life.since = std::max(m_threads[thread].life.start, m_schedule->range.start);
        life.history->known.start = kDusk;
        life.history->moves.clear();
    }
    life.crossesLoss = true;
    life.wokenEarly = false;
    run(thread, std::min(std::max({core.blindUntil, core.since, life.since}), m_now), true);
}

void Tracker::run(ThreadId thread, Timestamp since, bool foundRunning)
{
    Life& life = m_lives[slot(thread)];
    Core& core = m_cores[slot(m_cpu)];
    if (life.state == State::Running) [[unlikely]] {
        // The CPUs' clocks disagree, or its switch-out is missing.
        endRun(life.cpu);
    } else if (life.state != State::Absent) {
        if (life.wokenEarly) {
            life.state = State::Woken;
            life.awaitsQueue = true;
        }
        if (life.state == State::Woken || life.state == State::Preempted)
            moveQueue(life, m_cpu);
        else if (m_schedule->hasWakeups)
            life.crossesLoss |= m_lastLossAnywhere > life.since; // Its wake-up may have been on any CPU.
        endWait(life, since);
    }
    if (core.since < since)
        m_log.append(spansOf(m_cpu), {core.since, since - core.since, Schedule::kUnknownRunner});
    if (since < life.history->known.start && !life.isIdle)
        life.history->known.start = since;
    life.state = State::Running;
    life.since = core.since = since;
    life.cpu = m_cpu;
    life.wokenEarly = life.wakeupIsGuess = life.awaitsQueue = life.crossesLoss = false;
    core.current = thread;
    core.foundRunning = foundRunning;
}

void Tracker::endRun(Cpu cpu)
{
    Core& core = m_cores[slot(cpu)];
    Life& life = m_lives[slot(core.current)];
    SpanList& spans = spansOf(cpu);
    if (!life.isIdle) {
        m_log.append(spans, {core.since, m_now - core.since, raw(core.current) + 1});
        m_log.append(life.history->runs, {core.since, m_now - core.since, static_cast<uint32_t>(cpu),
                                          core.foundRunning ? History::kFoundRunning : 0});
    }
    life.state = life.isIdle ? State::Absent : State::Unknown;
    life.since = core.since = m_now;
    core.current = kNobody;
    core.blindUntil = kDusk;
}

/// Nobody can tell how long the current thread really ran.
void Tracker::dropRun(Cpu cpu)
{
    Core& core = m_cores[slot(cpu)];
    Life& life = m_lives[slot(core.current)];
    life.state = life.isIdle ? State::Absent : State::Unknown;
    life.wokenEarly = false;
    core.current = kNobody;
    core.blindUntil = kDusk;
}

void Tracker::endWait(Life& life, Timestamp end, bool isOpen)
{
    const bool crossesLoss = life.crossesLoss || m_cores[slot(life.cpu)].lastLoss > life.since;
    const State state = life.state == State::Sleeping && crossesLoss ? State::Unknown : life.state;
    if (state != State::Sleeping && (end > life.since || state != State::Unknown)) {
        const Phase phase{{life.since, end}, state,  life.cpu,
                          crossesLoss,       isOpen, state == State::Woken ? life.waker : Waker{}};
        m_log.append(life.history->waits, phase.packed());
    }
    life.since = end;
    life.crossesLoss = false;
}

void Tracker::enter(Life& life, State state)
{
    life.wakeupIsGuess = life.state == State::Absent && !life.history->parent;
    if (life.state == State::Absent)
        life.history->known.start = life.since = m_now;
    else
        endWait(life, m_now);
    life.state = state;
    life.wokenEarly = false;
}

void Tracker::moveQueue(Life& life, Cpu to)
{
    // Until a woken thread is queued, its CPU is just where it ran last.
    if (life.cpu != to && !life.awaitsQueue) {
        life.history->moves.push_back({m_now, life.cpu});
        life.crossesLoss |= m_cores[slot(life.cpu)].lastLoss > life.since;
    }
    life.cpu = to;
}

void Tracker::startWakeup(ThreadId thread, Waker waker)
{
    m_schedule->hasWakeups = true;
    Life& life = m_lives[slot(thread)];
    if (life.isIdle || life.state == State::Preempted)
        return;
    if (life.state == State::Running) {
        life.wokenEarly = true;
    } else {
        // It cannot be woken twice without having run.
        if (life.state == State::Woken)
            life.state = State::Unknown;
        const bool wasGuess = life.wakeupIsGuess;
        enter(life, State::Woken);
        life.wakeupIsGuess &= !wasGuess;
        life.awaitsQueue = true;
    }
    life.waker = waker;
}

void Tracker::finishWakeup(ThreadId thread, Pid emitter, Waker::Context context, Cpu target)
{
    m_schedule->hasWakeups = m_hasQueueEvents = true;
    if (m_lives[slot(thread)].state != State::Woken) {
        const Waker waker{threadOf(emitter), context};
        Life& life = m_lives[slot(thread)];
        if (life.isIdle || life.state == State::Running || life.state == State::Preempted) {
            life.wokenEarly = false;
            return;
        }
        const bool knowsWaker = life.wokenEarly;
        enter(life, State::Woken);
        life.waker = knowsWaker ? life.waker : waker;
        life.awaitsQueue = true;
    }
    if (slot(target) >= m_cores.size())
        addCores(target);
    Life& life = m_lives[slot(thread)];
    moveQueue(life, target);
    life.awaitsQueue = false;
}

void Tracker::migrate(Pid pid, Cpu to)
{
    const ThreadId thread = pid == kIdlePid ? kNobody : holderOf(pid);
    if (slot(to) >= m_cores.size())
        addCores(to);
    if (thread == kNobody)
        return;
    if (Life& life = m_lives[slot(thread)]; life.state == State::Woken || life.state == State::Preempted) {
        life.awaitsQueue &= m_hasQueueEvents;
        moveQueue(life, to);
    }
}

void Tracker::loseEvents(TimeRange gap)
{
    Core& core = m_cores[slot(m_cpu)];
    if (core.current != kNobody) {
        m_lives[slot(core.current)].wokenEarly = false;
        endRun(m_cpu);
    }
    core.blindUntil = core.lastLoss = gap.end;
    m_lastLossAnywhere = std::max(m_lastLossAnywhere, gap.end);
}

std::shared_ptr<const Schedule> Tracker::finish(Timestamp end)
{
    Arena& arena = m_schedule->arena;
    m_now = m_schedule->range.end = end;
    const bool hasSwitches =
        std::ranges::any_of(m_schedule->cpus, [](const auto& spans) { return spans != nullptr; });
    for (Life& life : m_lives) {
        if (life.state != State::Absent && life.state != State::Running) {
            life.state = hasSwitches ? life.state : State::Unknown;
            endWait(life, end, true);
        }
    }
    for (size_t index = 0; index < m_cores.size(); ++index) {
        const auto cpu = static_cast<Cpu>(index);
        const Core& core = m_cores[index];
        if (core.current != kNobody)
            endRun(cpu);
        else if (core.since < end && (m_schedule->of(cpu) || core.lastLoss != kDawn) && hasSwitches)
            m_log.append(spansOf(cpu), {core.since, end - core.since, Schedule::kUnknownRunner});
        if (m_schedule->of(cpu))
            m_log.seal(spansOf(cpu));
    }
    setSpansAside();
    packSpans();
    for (History& history : m_schedule->threads) {
        // Wake-ups alone say nothing of how long anyone waited.
        if (!hasSwitches) {
            history.waits = {};
            history.known = {kDusk, kDusk};
        }
        history.runs.seal(arena);
        history.waits.seal(arena);
    }
    m_lives = std::vector<Life>();
    return m_schedule;
}

} // namespace tracefin::sched
