#include "app/timing_arguments.h"

#include "app/console.h"
#include "model/query/vocabulary.h"

namespace tracefin {

void TimingArguments::declare(Arguments& arguments)
{
    arguments.repeated("--over", "TASK=TIME", m_limits,
                       "Each longer delay of this task is a finding, as in ctl=100us");
    arguments.optional("--cycle", "FILTER", m_cycleEvents,
                       "Each event that this matches begins a cycle of its task");
}

TimingGoals TimingArguments::goals() const
{
    TimingGoals goals{.cycleEvents = m_cycleEvents.value_or("")};
    for (const std::string& text : m_limits) {
        const size_t equals = text.rfind('=');
        const auto limit = equals == std::string::npos || equals == 0
                               ? std::nullopt
                               : parseDuration(text.substr(equals + 1));
        if (!limit || *limit <= 0ns)
            throw UsageError("--over '" + text + "': give a task and a length of time, as in ctl=100us.");
        goals.limits[text.substr(0, equals)] = *limit;
    }
    if (const auto filter = Filter::parse(goals.cycleEvents); !filter)
        throw UsageError("--cycle: " + filter.error().message);
    return goals;
}

void TimingArguments::addTo(TimingGoals& goals, const std::vector<const Document*>& documents) const
{
    const TimingGoals own = this->goals();
    Expression named = Filter::parse(own.cycleEvents)->expression();
    if (const auto checked = checkFields(named, documents); !checked)
        throw UsageError("--cycle: " + checked.error().message);
    for (const auto& [task, limit] : own.limits) {
        goals.limits[task] = limit;
        named.operands.push_back({.kind = Expression::Kind::Task, .literal = task});
    }
    for (const FilterError& error : unmatchedNames(named, documents))
        warn(documents.front()->path(), error.message);
    goals.cycleEvents = m_cycleEvents.value_or(goals.cycleEvents);
}

Scope TimingArguments::appliedTo(Scope scope, const Document& document) const
{
    TimingGoals all;
    addTo(all, {&document});
    return all.appliedTo(std::move(scope), document);
}

} // namespace tracefin
