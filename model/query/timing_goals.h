#pragma once

#include "model/document/document.h"

namespace tracefin {

/// What the user knows of the tasks' timing. It goes by names, so that it fits the next recording too.
struct TimingGoals {
    /// By what ThreadTable::matching takes: a longer delay of such a task is a finding.
    std::map<std::string, Duration> limits;
    /// As Scope::cycleEvents.
    std::string cycleEvents;

    /// Where several limits match one task, the lowest holds.
    Scope appliedTo(Scope scope, const Document& document) const
    {
        for (const auto& [task, limit] : limits) {
            for (const ThreadId thread : document.threads().matching(task)) {
                Duration& own = scope.limits.try_emplace(thread, limit).first->second;
                own = std::min(own, limit);
            }
        }
        scope.cycleEvents = cycleEvents;
        return scope;
    }
    bool operator==(const TimingGoals&) const = default;
};

} // namespace tracefin
