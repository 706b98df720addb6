#pragma once

#include "model/calls/nesting_cursor.h"

namespace tracefin {

/// A CallFilter with its patterns matched against every function.
class CallRules {
public:
    /// What a caller hands down to its callees.
    struct State {
        /// How many more levels may show.
        int allowance = 0;
        uint32_t depth = 0;
        bool isSelected = false;
        bool isExcluded = false;
    };

    CallRules(const Functions& functions, const CallFilter& filter);

    const CallFilter& filter() const { return m_filter; }
    bool showsAll() const { return m_showsAll; }
    /// Whether -C names it.
    bool isTarget(FunctionId function) const { return (m_roles[slot(function)] & Target) != 0; }
    /// Whether it counts as part of its caller, as what --mine hides does.
    bool isPartOfCaller(FunctionId function) const
    {
        return (m_roles[slot(function)] & (NotMine | Excluded)) == NotMine;
    }
    State outermost() const;
    /// Says whether a call shows, as far as its name and its callers decide, and gives its callees' state.
    bool enter(FunctionId function, State& state) const;
    /// Whether nothing can show below.
    bool isDeadEnd(const State& state) const
    {
        return state.isExcluded || (state.allowance <= 0 && m_filter.only.empty());
    }

private:
    enum Role : uint8_t { Selected = 1, Excluded = 2, Target = 4, Hidden = 8, Silent = 16, NotMine = 32 };

    void assign(const Functions& functions, const std::vector<std::string>& patterns, Role role);

    CallFilter m_filter;
    bool m_showsAll;
    std::vector<uint8_t> m_roles;
};

/// The patterns of the filter that match no function, which are most likely misspelt.
std::vector<std::string> unmatchedPatterns(const Functions& functions, const CallFilter& filter);

/// A NestingCursor that applies a filter. As in uftrace, -t and -C remove calls, whose time then is their
/// caller's own. The others only hide calls, so those still come where they count for a shown caller.
class CallCursor {
public:
    CallCursor(const ThreadCalls& calls, TimeRange range, const CallRules& rules,
               bool withAnnotations = true);

    bool next(Call& call)
    {
        if (!m_showsAll)
            return nextFiltered(call);
        const bool found = m_nesting.next(call);
        call.depth = call.level;
        call.isShown = true;
        return found;
    }
    void skipCallees(const Call& call) { m_nesting.skipCallees(call); }

private:
    bool nextFiltered(Call& call);
    bool isRemoved(const Call& call) const;
    void findTargets(const ThreadCalls& calls);

    const CallRules& m_rules;
    bool m_showsAll;
    NestingCursor m_nesting;
    /// By level.
    std::vector<CallRules::State> m_states;
    /// The calls that -C names, by start and then by level.
    std::vector<std::pair<Timestamp, uint32_t>> m_targets;
};

} // namespace tracefin
