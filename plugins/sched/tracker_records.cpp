// perf's switch records. Those of whole CPUs name both tasks, as sched_switch does. Those of one program tell
// only when its own threads came and went: who ran between them stays unknown.

#include "plugins/sched/tracker.h"

namespace tracefin::sched {

/// Without CPUs in the recording, each thread runs on a core of its own that no result lists.
Tracker::Core& Tracker::ownCoreOf(const Life& life)
{
    const auto [entry, isNew] = m_ownCores.try_emplace(life.thread);
    auto& [core, spans] = entry->second;
    if (isNew)
        core = {.spans = &spans,
                .since = life.since,
                .blindUntil = std::max(life.since, m_lastLossAnywhere),
                .cpu = kUnknownCpu};
    return core;
}

void Tracker::followWithoutCpu(const Note& note)
{
    m_now = note.time;
    if (note.kind == Loss) {
        for (auto& [thread, own] : m_ownCores) {
            m_core = &own.first;
            loseEvents(gapOf(eventOf(note)).range);
        }
        m_lastLossAnywhere = std::max(m_lastLossAnywhere, gapOf(eventOf(note)).range.end);
    } else if ((note.kind == Arrived || note.kind == Departed) && note.as<Switch>().previous.pid > kIdlePid) {
        m_core = &ownCoreOf(lifeOf(note.as<Switch>().previous.pid));
        followRare(note);
    }
}

void Tracker::arrive(Life& life)
{
    Core& core = *m_core;
    if (core.current == &life)
        return;
    if (core.current)
        dropRun(core);
    // It may have run in between on a CPU whose records were lost.
    life.crossesLoss |= m_lastLossAnywhere > life.since;
    run(core, life, m_now, false);
}

void Tracker::depart(Life& life, TaskState left)
{
    Core& core = *m_core;
    // A sched_switch and a record may both tell of one switch.
    const bool hasLeft =
        life.state != State::Running && life.state != State::Absent && life.state != State::Unknown;
    if (hasLeft && left != TaskState::Dead && m_lastLossAnywhere <= life.since)
        return;
    if (core.current != &life)
        adopt(core, life);
    if (core.current == &life)
        leave(core, life, left);
}

void Tracker::handOver(const Switch& change, TaskState left)
{
    // perf has no pid for a thread that has exited.
    const bool isGone = change.previous.pid < kIdlePid && m_core->current;
    Life& previous = isGone ? *m_core->current : lifeOf(change.previous.pid);
    switchTasks(*m_core, previous, isGone ? TaskState::Dead : left, lifeOf(change.next.pid));
}

} // namespace tracefin::sched
