// Who is who: births, names, priorities and deaths. tracker_states.cpp follows what they do.

#include "plugins/sched/tracker.h"

namespace tracefin::sched {
namespace {

constexpr size_t kPidLimit = 1 << 22;

} // namespace

Tracker::Tracker() : m_schedule(std::make_shared<Schedule>()) {}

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

void Tracker::noteName(ThreadId thread, Bytes comm)
{
    Life& life = m_lives[slot(thread)];
    if (comm.size() == life.comm.size()) {
        if (std::memcmp(comm.data(), life.comm.data(), life.comm.size()) == 0) [[likely]]
            return;
        std::ranges::copy(comm, life.comm.begin());
    }
    const std::string_view text = asText(comm);
    setName(thread, text.substr(0, text.find('\0')), life.since);
}

void Tracker::setName(ThreadId thread, std::string_view name, Timestamp since)
{
    auto& names = m_threads[thread].names;
    if (name.empty() || name == "<...>" || (!names.empty() && names.back().text == name))
        return;
    names.push_back({names.empty() ? kDawn : std::max(since, names.back().since), std::string(name)});
    m_lives[slot(thread)].hasName = true;
}

void Tracker::rename(Pid pid, std::string_view from, std::string_view to)
{
    const ThreadId thread = threadOf(pid);
    setName(thread, from, m_lives[slot(thread)].since);
    setName(thread, to, m_now);
    m_lives[slot(thread)].comm = {};
}

void Tracker::notePriority(ThreadId thread, int priority)
{
    Life& life = m_lives[slot(thread)];
    if (std::exchange(life.priority, priority) != priority)
        life.history->priorities.push_back({m_now, priority});
}

void Tracker::inheritPriority(Pid pid, int from, int to)
{
    const ThreadId thread = threadOf(pid);
    notePriority(thread, from);
    Life& life = m_lives[slot(thread)];
    auto& priorities = life.history->priorities;
    const auto own =
        std::find_if(priorities.rbegin(), priorities.rend(), [](const auto& each) { return !each.isBoost; });
    priorities.push_back({m_now, to, own != priorities.rend() && to < own->value});
    life.priority = to;
}

void Tracker::fork(Pid parentPid, Pid childPid, std::optional<bool> isThread)
{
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

void Tracker::exit(Pid pid)
{
    m_lives[slot(threadOf(pid))].history->exit = m_now;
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
    holderOf(m_threads[thread].pid) = kNobody;
}

void Tracker::enterFutex(Pid pid, bool isLock)
{
    m_schedule->hasFutexCalls = true;
    m_lives[slot(threadOf(pid))].inFutexLock = isLock;
}

void Tracker::leaveFutex(Pid pid)
{
    m_lives[slot(threadOf(pid))].inFutexLock.reset();
}

} // namespace tracefin::sched
