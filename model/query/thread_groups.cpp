#include "model/query/thread_groups.h"

#include "model/base/number_map.h"

#include <fmt/core.h>

namespace tracefin {

namespace {

/// Tells apart the processes that have had one pid. A thread that calls exec takes its leader's pid over, and
/// the process goes on; events under that pid in between are of the same process.
size_t firstTurnOf(const ThreadTable& threads, ThreadId leader)
{
    const std::vector<ThreadId>& holders = threads.withPid(threads[leader].pid);
    auto turn = static_cast<size_t>(std::ranges::lower_bound(holders, leader) - holders.begin());
    const auto isBetween = [&] {
        return turn + 1 < holders.size() && threads[holders[turn + 1]].tookOverPid &&
               !threads[holders[turn]].process && threads[holders[turn - 1]].process;
    };
    while (turn > 0 && (threads[holders[turn]].tookOverPid || isBetween()))
        --turn;
    return turn;
}

} // namespace

bool takesPart(const Document& document, ThreadId thread)
{
    const Trace& trace = document.trace();
    const Thread& own = document.threads()[thread];
    if (own.idleOf)
        return false;
    const auto task = trace.recording().tasks.find(own.pid);
    return task == trace.recording().tasks.end() || !task->second.listedAt ||
           std::ranges::binary_search(trace.pids(), own.pid);
}

std::vector<ThreadGroup> processesOf(const Document& document)
{
    const ThreadTable& threads = document.threads();
    std::vector<ThreadGroup> processes;

    NumberMap places;
    for (const ThreadId id : threads.ids()) {
        if (!takesPart(document, id))
            continue;
        const Pid pid = threads[id].process.value_or(threads[id].pid);
        const auto leader = pid == threads[id].pid ? id : threads.find(pid, threads[id].life.start);
        const size_t turn = leader ? firstTurnOf(threads, *leader) : 0;
        const uint32_t place =
            places.get(NumberMap::pair(static_cast<uint32_t>(pid), static_cast<uint32_t>(turn)), [&] {
                processes.push_back(
                    {fmt::format("process/{}{}", raw(pid), turn > 0 ? fmt::format("/{}", turn) : ""),
                     std::string(threads[leader.value_or(id)].name()), pid});
                return static_cast<uint32_t>(processes.size() - 1);
            });
        processes[place].threads.push_back(id);
    }
    return processes;
}

ThreadGroups::ThreadGroups(const Document& document) : m_groupOf(document.threads().size(), kNone)
{
    std::map<std::string, std::vector<ThreadId>> namesakes;
    for (ThreadGroup& process : processesOf(document)) {
        if (process.threads.size() > 1)
            m_groups.push_back(std::move(process));
        else if (const Thread& thread = document.threads()[process.threads.front()]; !thread.names.empty())
            namesakes[std::string(thread.name())].push_back(process.threads.front());
    }
    for (auto& [name, threads] : namesakes) {
        if (threads.size() > 1)
            m_groups.push_back({"named/" + name, name, std::nullopt, std::move(threads)});
    }
    std::ranges::sort(m_groups, {}, &ThreadGroup::id);
    for (uint32_t index = 0; index < m_groups.size(); ++index) {
        for (const ThreadId thread : m_groups[index].threads)
            m_groupOf[slot(thread)] = index;
    }
}

const ThreadGroup* ThreadGroups::of(ThreadId thread) const
{
    return m_groupOf[slot(thread)] == kNone ? nullptr : &m_groups[m_groupOf[slot(thread)]];
}

const ThreadGroup* ThreadGroups::find(const std::string& id) const
{
    const auto found = std::ranges::lower_bound(m_groups, id, {}, &ThreadGroup::id);
    return found != m_groups.end() && found->id == id ? &*found : nullptr;
}

} // namespace tracefin
