// Who is who: births, names, priorities and deaths. tracker_states.cpp follows what they do.

#include "plugins/sched/tracker.h"

namespace tracefin::sched {
namespace {

constexpr size_t kPidLimit = 1 << 22;

} // namespace

Tracker::Tracker(const Recording& recording, const Tags& tags)
    : m_tags(tags), m_schedule(std::make_shared<Schedule>())
{
    for (const StreamInfo& stream : recording.streams)
        m_cpuOfStream.push_back(stream.cpu.value_or(kNoCpu));
}

void Tracker::followRare(const Note& note)
{
    switch (note.kind) {
    case Loss:
        return loseEvents(gapOf(eventOf(note)).range);
    case Migrated:
        return migrate(note.as<Migration>().pid, note.as<Migration>().target);
    case Forked:
        return fork(note.as<Birth>());
    case Renamed:
        return rename(note.as<Renaming>());
    case Executed:
        return exec(note.as<Execution>().pid, note.as<Execution>().formerPid);
    case Inherited:
        return inheritPriority(note.as<Inheritance>());
    case Exited:
        lifeOf(note.as<Pid>()).history->exit = m_now;
        return;
    case EnteredFutex:
        m_schedule->hasFutexCalls = true;
        lifeOf(note.as<Pid>()).inFutexLock = note.detail != 0;
        return;
    case LeftFutex:
        return lifeOf(note.as<Pid>()).inFutexLock.reset();
    default:
        return;
    }
}

void Tracker::addCores(Cpu last)
{
    const Timestamp start = m_schedule->range.start;
    m_cores.resize(slot(last) + 1, {.since = start, .blindUntil = start});
    m_schedule->cpus.resize(m_cores.size());
}

ThreadId& Tracker::holderOf(Pid pid)
{
    if (slot(pid) >= kPidLimit)
        return m_byOddPid.try_emplace(pid, kNobody).first->second;
    m_byPid.resize(std::max(m_byPid.size(), slot(pid) + 1), kNobody);
    return m_byPid[slot(pid)];
}

ThreadId Tracker::findOrAdd(Pid pid)
{
    ThreadId& holder = pid == kIdlePid ? m_cores[slot(m_cpu)].idle : holderOf(pid);
    if (holder == kNobody)
        holder = add(pid, pid == kIdlePid || m_threads.withPid(pid).empty() ? kDawn : m_now);
    return holder;
}

ThreadId Tracker::add(Pid pid, Timestamp birth)
{
    const bool isIdle = pid == kIdlePid;
    m_lives.push_back({.history = &m_schedule->threads.emplace_back(),
                       .since = std::max(birth, m_schedule->range.start),
                       .isIdle = isIdle});
    return m_threads.add(
        {.pid = pid, .life = {birth, kDusk}, .idleOf = isIdle ? std::optional(m_cpu) : std::nullopt});
}

/// A name applies from the start of the thread's current state.
void Tracker::applyTag(ThreadId thread, uint32_t tag, bool replacesName)
{
    const auto& [name, priority] = m_tags[tag];
    const bool takesName = replacesName || m_threads[thread].names.empty();
    if (takesName)
        setName(thread, name, m_lives[slot(thread)].since);
    if (priority)
        notePriority(thread, *priority);
    m_lives[slot(thread)].tag = takesName ? tag : kNoTag;
}

void Tracker::setName(ThreadId thread, std::string_view name, Timestamp since)
{
    auto& names = m_threads[thread].names;
    if (name.empty() || name == "<...>" || (!names.empty() && names.back().text == name))
        return;
    names.push_back({names.empty() ? kDawn : std::max(since, names.back().since), std::string(name)});
}

void Tracker::rename(const Renaming& renaming)
{
    const ThreadId thread = threadOf(renaming.pid);
    setName(thread, m_tags[renaming.from].name, m_lives[slot(thread)].since);
    setName(thread, m_tags[renaming.to].name, m_now);
    m_lives[slot(thread)].tag = kNoTag;
}

void Tracker::notePriority(ThreadId thread, int priority)
{
    Life& life = m_lives[slot(thread)];
    if (std::exchange(life.priority, priority) != priority)
        life.history->priorities.push_back({m_now, priority});
}

void Tracker::inheritPriority(const Inheritance& inheritance)
{
    const auto [pid, from, to] = inheritance;
    const ThreadId thread = threadOf(pid);
    notePriority(thread, from);
    Life& life = m_lives[slot(thread)];
    auto& priorities = life.history->priorities;
    const auto own =
        std::find_if(priorities.rbegin(), priorities.rend(), [](const auto& each) { return !each.isBoost; });
    priorities.push_back({m_now, to, own != priorities.rend() && to < own->value});
    life.priority = to;
    life.tag = kNoTag;
}

void Tracker::fork(const Birth& birth)
{
    const Pid parentPid = birth.parent;
    const Pid childPid = birth.child.pid;
    const std::optional<bool> isThread = birth.isThread;
    if (childPid == kIdlePid || childPid == parentPid)
        return;
    const ThreadId parent = threadOf(parentPid);
    ThreadId child = holderOf(childPid);
    // task_newtask and sched_process_fork both tell of one birth. Any other holder of the pid died unseen.
    if (child == kNobody || m_lives[slot(child)].state != State::Absent ||
        m_threads[child].life.start == kDawn) {
        if (child != kNobody)
            die(child);
        child = add(childPid, m_now);
        holderOf(childPid) = child;
    }
    m_lives[slot(child)].history->parent = parent;
    if (isThread == true && !m_threads[parent].process)
        m_threads[parent].process = parentPid;
    if (isThread)
        m_threads[child].process = *isThread ? m_threads[parent].process : childPid;
    applyTag(child, birth.child.tag, true);
}

void Tracker::exec(Pid pid, Pid formerPid)
{
    if (pid == kIdlePid || formerPid == kIdlePid)
        return;
    if (const ThreadId former = holderOf(formerPid); formerPid != pid && former != kNobody) {
        // A thread that calls exec takes over its leader's pid, and runs on under that.
        const bool isRunning = m_cores[slot(m_cpu)].current == former;
        die(former);
        if (isRunning) {
            if (const ThreadId leader = holderOf(pid); leader != kNobody)
                die(leader);
            run(threadOf(pid), m_now, true);
        }
    }
    Thread& thread = m_threads[threadOf(pid)];
    thread.process = pid;
    thread.tookOverPid |= formerPid != pid;
}

void Tracker::die(ThreadId thread)
{
    Life& life = m_lives[slot(thread)];
    if (life.state == State::Running) {
        endRun(life.cpu);
    } else if (life.state != State::Absent) {
        life.state = State::Unknown;
        endWait(life, m_now);
    }
    life.state = State::Absent;
    life.history->known.end = life.history->known.start == kDusk ? kDusk : m_now;
    m_threads[thread].life.end = m_now;
    life.isDead = true;
    // Gives back its open pages now: a trace may see a million threads come and go.
    m_log.seal(life.history->runs);
    m_log.seal(life.history->waits);
    holderOf(m_threads[thread].pid) = kNobody;
}

} // namespace tracefin::sched
