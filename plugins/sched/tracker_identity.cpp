// Who is who: births, names, priorities and deaths. tracker_states.cpp follows what they do.

#include "plugins/sched/tracker.h"

namespace tracefin::sched {
namespace {

constexpr size_t kPidLimit = 1 << 22;

} // namespace

Tracker::Tracker(const Recording& recording, const Tags& tags)
    : m_recording(recording), m_tags(tags), m_schedule(std::make_shared<Schedule>())
{
}

void Tracker::begin(Timestamp start)
{
    m_schedule->range.start = start;
    for (const StreamInfo& stream : m_recording.streams)
        m_coreOfStream.push_back(stream.cpu ? &m_cores[slot(knownCpu(*stream.cpu))] : nullptr);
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
    case Arrived:
        return arrive(lifeOf(note.as<Switch>().previous.pid));
    case Departed:
        return depart(lifeOf(note.as<Switch>().previous, true), static_cast<TaskState>(note.detail));
    case HandedOver:
        return handOver(note.as<Switch>(), static_cast<TaskState>(note.detail));
    case LeftFutex:
        return lifeOf(note.as<Pid>()).inFutexLock.reset();
    default:
        return;
    }
}

Cpu Tracker::addCores(Cpu last)
{
    last = Cpu{std::clamp(raw(last), 0, kMostCpus - 1)};
    const Timestamp start = m_schedule->range.start;
    for (; m_coreCount <= slot(last); ++m_coreCount)
        m_cores.push_back({.since = start, .blindUntil = start, .cpu = static_cast<Cpu>(m_coreCount)});
    m_schedule->cpus.resize(m_coreCount);
    return last;
}

Tracker::Life*& Tracker::holderOf(Pid pid)
{
    if (slot(pid) >= kPidLimit)
        return m_byOddPid[pid];
    m_pidCount = std::max(m_pidCount, slot(pid) + 1);
    m_byPid.resize(m_pidCount);
    return m_byPid[slot(pid)];
}

Tracker::Life& Tracker::findOrAdd(Pid pid)
{
    Life*& holder = pid == kIdlePid ? m_core->idle : holderOf(pid);
    if (!holder)
        holder = &add(pid, pid == kIdlePid || m_threads.withPid(pid).empty() ? kMinTime : m_now);
    return *holder;
}

Tracker::Life& Tracker::add(Pid pid, Timestamp birth)
{
    const bool isIdle = pid == kIdlePid;
    const ThreadId thread = m_threads.add({.pid = pid,
                                           .life = {birth, kMaxTime},
                                           .idleOf = isIdle ? std::optional(m_core->cpu) : std::nullopt});
    return m_lives.emplace_back(Life{.history = &m_schedule->threads.emplace_back(),
                                     .since = std::max(birth, m_schedule->range.start),
                                     .thread = thread,
                                     .isIdle = isIdle});
}

/// A name applies from the start of the thread's current state.
void Tracker::applyTag(Life& life, uint32_t tag, bool replacesName)
{
    const auto& [name, priority] = m_tags[tag];
    const bool takesName =
        (replacesName && acceptsLeavingName(life, name)) || m_threads[life.thread].names.empty();
    if (takesName)
        setName(life, name, life.since);
    if (priority)
        recordPriority(life, *priority);
    life.tag = takesName ? tag : kNoTag;
}

/// Perfetto's compact switches give the leaving task the name that it came with, which must not undo a
/// rename. But a rename that was only guessed to be this task's is undone.
bool Tracker::acceptsLeavingName(Life& life, std::string_view name)
{
    auto& names = m_threads[life.thread].names;
    if (const auto count = std::exchange(life.namesBeforeGuess, std::nullopt);
        count && *count < names.size() && names.back().text != name)
        names.resize(*count);
    for (size_t index = names.size(); index > 1 && names[index - 1].since >= life.since; --index) {
        if (names[index - 2].text == name)
            return false;
    }
    return true;
}

void Tracker::setName(const Life& life, std::string_view name, Timestamp since)
{
    auto& names = m_threads[life.thread].names;
    if (name.empty() || name == "<...>" || (!names.empty() && names.back().text == name))
        return;
    names.push_back({names.empty() ? kMinTime : std::max(since, names.back().since), std::string(name)});
}

void Tracker::rename(const Renaming& renaming)
{
    Life& life = lifeOf(renaming.pid);
    if (const auto& names = m_threads[life.thread].names; renaming.isByWriter) {
        if (!names.empty() && names.back().text != m_tags[renaming.from].name)
            return;
        if (!life.namesBeforeGuess && names.size() <= UINT16_MAX)
            life.namesBeforeGuess = static_cast<uint16_t>(names.size());
    }
    setName(life, m_tags[renaming.from].name, life.since);
    setName(life, m_tags[renaming.to].name, m_now);
    life.tag = kNoTag;
}

void Tracker::recordPriority(Life& life, int priority)
{
    if (std::exchange(life.priority, priority) != priority)
        life.history->priorities.push_back({m_now, priority});
}

void Tracker::inheritPriority(const Inheritance& inheritance)
{
    const auto [pid, from, to] = inheritance;
    Life& life = lifeOf(pid);
    recordPriority(life, from);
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
    const ThreadId parent = lifeOf(parentPid).thread;
    Life* child = holderOf(childPid);
    // task_newtask and sched_process_fork both tell of one birth. Any other holder of the pid died unseen.
    if (!child || child->state != State::Absent || m_threads[child->thread].life.start == kMinTime) {
        if (child)
            die(*child);
        child = &add(childPid, m_now);
        holderOf(childPid) = child;
    }
    child->history->parent = parent;
    if (isThread == true && !m_threads[parent].process)
        m_threads[parent].process = parentPid;
    if (isThread)
        m_threads[child->thread].process = *isThread ? m_threads[parent].process : childPid;
    applyTag(*child, birth.child.tag, true);
}

/// A new task is runnable from its birth, whether sched_wakeup_new was recorded or not.
void Tracker::waitFromBirth(Core& core, Life& life)
{
    life.history->known.start = life.since;
    life.state = State::Woken;
    life.cpu = core.cpu;
    life.waker = Waker{life.history->parent, Waker::Task}.packed();
    endWait(life, m_now);
}

void Tracker::exec(Pid pid, Pid formerPid)
{
    if (pid == kIdlePid || formerPid == kIdlePid)
        return;
    if (Life* former = holderOf(formerPid); formerPid != pid && former) {
        // A thread that calls exec takes over its leader's pid, and runs on under that.
        const bool isRunning = m_core->current == former;
        die(*former);
        if (isRunning) {
            if (Life* leader = holderOf(pid))
                die(*leader);
            run(*m_core, lifeOf(pid), m_now, true);
        }
    }
    Thread& thread = m_threads[lifeOf(pid).thread];
    thread.process = pid;
    thread.tookOverPid |= formerPid != pid;
}

void Tracker::die(Life& life)
{
    if (life.state == State::Running) {
        endRun(coreOf(life));
    } else if (life.state != State::Absent) {
        life.state = State::Unknown;
        endWait(life, m_now);
    }
    life.state = State::Absent;
    life.history->known.end = life.history->known.start == kMaxTime ? kMaxTime : m_now;
    m_threads[life.thread].life.end = m_now;
    life.isDead = true;
    // Gives back its open pages now: a trace may see a million threads come and go.
    m_log.seal(life.history->runs);
    m_log.seal(life.history->waits);
    holderOf(m_threads[life.thread].pid) = nullptr;
}

} // namespace tracefin::sched
