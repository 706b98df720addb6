#include "model/store/threads.h"

#include "model/base/text.h"

#include <array>
#include <functional>

namespace tracefin {

std::string_view Thread::nameAt(Timestamp time) const
{
    if (names.empty())
        return "<...>";
    const auto next = std::ranges::upper_bound(names, time, {}, &Name::since);
    return (next == names.begin() ? next : next - 1)->text;
}

std::string Thread::label(Timestamp time) const
{
    return std::string(nameAt(time)) + '-' + std::to_string(raw(pid));
}

ThreadId ThreadTable::add(Thread thread)
{
    const auto id = static_cast<ThreadId>(m_threads.size());
    m_byPid[thread.pid].push_back(id);
    if (thread.idleOf)
        m_idleThreads.try_emplace(*thread.idleOf, id);
    m_threads.push_back(std::move(thread));
    return id;
}

std::vector<ThreadId> ThreadTable::ids() const
{
    std::vector<ThreadId> all(size());
    for (size_t index = 0; index < all.size(); ++index)
        all[index] = static_cast<ThreadId>(index);
    return all;
}

const std::vector<ThreadId>& ThreadTable::withPid(Pid pid) const
{
    static const std::vector<ThreadId> none;
    const auto found = m_byPid.find(pid);
    return found == m_byPid.end() ? none : found->second;
}

std::optional<ThreadId> ThreadTable::find(Pid pid, Timestamp time, std::optional<Cpu> cpu) const
{
    const auto& holders = withPid(pid);
    if (holders.empty())
        return std::nullopt;
    if (const auto idle = pid == kIdlePid && cpu ? m_idleThreads.find(*cpu) : m_idleThreads.end();
        idle != m_idleThreads.end())
        return idle->second;
    if (pid == kIdlePid) {
        const auto found = std::ranges::find(holders, cpu, [&](ThreadId id) { return (*this)[id].idleOf; });
        return found == holders.end() ? holders.front() : *found;
    }
    const auto next =
        std::ranges::upper_bound(holders, time, {}, [&](ThreadId id) { return (*this)[id].life.start; });
    return *(next == holders.begin() ? next : next - 1);
}

TimeRange ThreadTable::tenure(ThreadId id) const
{
    const Thread& thread = (*this)[id];
    if (thread.pid == kIdlePid)
        return {};
    const auto& holders = withPid(thread.pid);
    const auto self = std::ranges::lower_bound(holders, id);
    return {self == holders.begin() ? kMinTime : thread.life.start,
            self + 1 == holders.end() ? kMaxTime : (*this)[self[1]].life.start};
}

std::vector<ThreadId> ThreadTable::matching(const std::string& text) const
{
    if (const auto pid = parseInteger(text); pid && *pid == static_cast<int32_t>(*pid)) {
        if (const auto& holders = withPid(static_cast<Pid>(*pid)); !holders.empty())
            return holders;
    }
    // The kernel cuts names at 15 bytes; users type them whole.
    constexpr size_t kLongestName = 15;
    const std::string_view cut = std::string_view(text).substr(0, kLongestName);
    const std::array<std::function<bool(const Thread&)>, 5> readings{
        [&](const Thread& thread) {
            return thread.name() == text || (text == "<idle>" && thread.pid == kIdlePid);
        },
        [&](const Thread& thread) { return std::ranges::count(thread.names, text, &Thread::Name::text) > 0; },
        [&](const Thread& thread) { return text.starts_with(thread.name()) && thread.label() == text; },
        [&](const Thread& thread) { return thread.name() == cut; },
        [&](const Thread& thread) { return matchesGlob(text, thread.name()); },
    };
    std::vector<ThreadId> found;
    for (const auto& reading : readings) {
        found = ids();
        std::erase_if(found, [&](ThreadId id) { return !reading((*this)[id]); });
        if (!found.empty())
            break;
    }
    return found;
}

} // namespace tracefin
