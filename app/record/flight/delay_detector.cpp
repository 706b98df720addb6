#include "flight/delay_detector.h"

#include <fmt/core.h>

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
    switch (change.kind) {
    case SchedChange::TimerSet: {
        // Those that were cancelled stay, since the kernel also logs a cancel just before each expiry.
        constexpr size_t kMostTimers = 1 << 16;
        if (m_timers.size() == kMostTimers)
            m_timers.clear();
        m_timers[change.timer] = {change.time, change.value};
        return std::nullopt;
    }
    case SchedChange::TimerFires:
        return fireTimer(change);
    case SchedChange::TimerDone:
        m_lateness[change.cpu] = {};
        return std::nullopt;
    case SchedChange::Measured:
        if (change.value <= m_threshold)
            return std::nullopt;
        return Delay{change.pid, change.comm.data(), change.time - change.value, change.value,
                     fmt::format("On CPU {}, {} measured", change.cpu, change.comm.data())};
    default:
        break;
    }
    if (change.pid == 0)
        return std::nullopt;
    // A task may be woken while it still runs. Its switch out then overrules that.
    if (change.kind == SchedChange::Woken) {
        m_waitingSince.try_emplace(change.pid, change.time - m_lateness[change.cpu]);
    } else if (change.kind == SchedChange::Preempted ||
               (change.kind == SchedChange::Blocks && !m_tasks.empty())) {
        m_waitingSince[change.pid] = change.time;
    } else if (const auto wait = m_waitingSince.extract(change.pid);
               wait && change.kind == SchedChange::Runs) {
        return judge(change, wait.mapped());
    }
    return std::nullopt;
}

std::optional<Delay> DelayDetector::fireTimer(const SchedChange& change)
{
    Duration& lateness = m_lateness[change.cpu] = {};
    const auto timer = m_timers.extract(change.timer);
    if (!timer || timer.mapped().setAt < m_trustedFrom || change.value <= timer.mapped().expires)
        return std::nullopt;
    // A timer that was set for a time already past is not late before it was set.
    lateness = std::min(change.value - timer.mapped().expires, change.time - timer.mapped().setAt);
    if (!m_tasks.empty() || lateness <= m_threshold)
        return std::nullopt;
    return Delay{0, "", change.time - lateness, lateness,
                 fmt::format("On CPU {}, a timer was late by", change.cpu)};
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
