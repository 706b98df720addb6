#pragma once

#include "app/command.h"
#include "model/query/timing_goals.h"

namespace tracefin {

/// --over and --cycle.
class TimingArguments {
public:
    void declare(Arguments& arguments);

    /// Throws UsageError, so call it before a long load too.
    TimingGoals goals() const;
    /// Adds them to those of a view. Warns of tasks that no trace has.
    void addTo(TimingGoals& goals, const std::vector<const Document*>& documents) const;
    Scope appliedTo(Scope scope, const Document& document) const;

private:
    std::vector<std::string> m_limits;
    std::optional<std::string> m_cycleEvents;
};

} // namespace tracefin
