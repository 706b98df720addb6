#include "flight/delay_detector.h"

#include <algorithm>
#include <cstring>

namespace tracefin::record {

DelayDetector::DelayDetector(Duration threshold, Strings tasks, bool (*isExempt)(int pid))
    : m_threshold(threshold), m_tasks(std::move(tasks)), m_isExempt(isExempt)
{
}

std::optional<Delay> DelayDetector::endRound()
{
    if (m_pending.empty())
        return std::nullopt;
    std::ranges::stable_sort(m_pending, {}, &SchedChange::time);
    const auto unsettled = std::ranges::upper_bound(m_pending, m_settledUntil, {}, &SchedChange::time);
    m_settledUntil = m_pending.back().time;

    std::optional<Delay> delay;
    for (auto change = m_pending.begin(); change != unsettled && !delay; ++change)
        delay = apply(*change);
    m_pending.erase(m_pending.begin(), unsettled);
    return delay;
}

std::optional<Delay> DelayDetector::apply(const SchedChange& change)
{
    if (change.pid == 0)
        return std::nullopt;
    // A task may be woken while it still runs. Its switch out then overrules that.
    if (change.kind == SchedChange::Woken) {
        m_waitingSince.try_emplace(change.pid, change.time);
    } else if (change.kind == SchedChange::Preempted ||
               (change.kind == SchedChange::Blocks && !m_tasks.empty())) {
        m_waitingSince[change.pid] = change.time;
    } else if (const auto wait = m_waitingSince.extract(change.pid);
               wait && change.kind == SchedChange::Runs) {
        return judge(change, wait.mapped());
    }
    return std::nullopt;
}

std::optional<Delay> DelayDetector::judge(const SchedChange& run, Duration since) const
{
    if (run.time - since <= m_threshold || since < m_trustedFrom)
        return std::nullopt;
    const std::string comm(run.comm.data(), strnlen(run.comm.data(), run.comm.size()));
    const auto names = [&](const std::string& task) {
        // The kernel keeps only the start of a long name.
        return task == std::to_string(run.pid) || task.substr(0, run.comm.size() - 1) == comm ||
               matchesGlob(task, comm);
    };
    if (m_tasks.empty() ? m_isExempt(run.pid) : std::ranges::none_of(m_tasks, names))
        return std::nullopt;
    return Delay{run.pid, comm, since, run.time - since};
}

} // namespace tracefin::record
