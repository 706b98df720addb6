#include "model/calls/call_cursor.h"

#include "model/base/name_pattern.h"

namespace tracefin {
namespace {

std::vector<FunctionId> functionsMatching(const Functions& functions, std::string_view text)
{
    std::optional<Function::Kind> kind;
    for (const auto& [suffix, meaning] :
         {std::pair{"@kernel", Function::Kernel}, {"@PLT", Function::Library}}) {
        if (text.ends_with(suffix)) {
            text = text.substr(0, text.rfind('@'));
            kind = meaning;
        }
    }
    const NamePattern pattern{std::string(text)};
    std::vector<FunctionId> found;
    for (uint32_t id = raw(FunctionId::Event) + 1; id < functions.size(); ++id) {
        const Function& function = functions[FunctionId{id}];
        if (function.kind == kind.value_or(function.kind) && pattern.matches(function.name))
            found.push_back(FunctionId{id});
    }
    return found;
}

} // namespace

CallRules::CallRules(const Functions& functions, const CallFilter& filter)
    : m_filter(filter),
      m_showsAll(filter.isEmpty() || filter == CallFilter{.noEvents = true}),
      m_roles(functions.size())
{
    assign(functions, filter.only, Selected);
    assign(functions, filter.without, Excluded);
    assign(functions, filter.callersOf, Target);
    assign(functions, filter.hidden, Hidden);
    for (uint32_t id = 0; (filter.noLibraryCalls || filter.onlyMine) && id < functions.size(); ++id) {
        const Function& function = functions[FunctionId{id}];
        if (filter.noLibraryCalls && function.kind == Function::Library)
            m_roles[id] |= Silent;
        if (filter.onlyMine && (function.isSystem || function.kind == Function::Kernel))
            m_roles[id] |= NotMine;
    }
}

void CallRules::assign(const Functions& functions, const std::vector<std::string>& patterns, Role role)
{
    for (const std::string& pattern : patterns) {
        for (const FunctionId function : functionsMatching(functions, pattern))
            m_roles[slot(function)] |= role;
    }
}

CallRules::State CallRules::outermost() const
{
    return {.allowance = m_filter.depth.value_or(CallFilter::kUsualDepth),
            .isSelected = m_filter.only.empty()};
}

bool CallRules::enter(FunctionId function, State& state) const
{
    const uint8_t roles = m_roles[slot(function)];
    state.isExcluded |= (roles & Excluded) != 0;
    if (roles & Selected) {
        state.isSelected = true;
        state.allowance = outermost().allowance;
    }
    if (state.isExcluded || !state.isSelected || state.allowance <= 0 || roles & (Hidden | NotMine))
        return false;
    // A library call uses up a level even if it does not show.
    --state.allowance;
    state.depth += roles & Silent ? 0 : 1;
    return (roles & Silent) == 0;
}

std::vector<std::string> unmatchedPatterns(const Functions& functions, const CallFilter& filter)
{
    std::vector<std::string> unmatched;
    for (const auto* patterns : {&filter.only, &filter.without, &filter.callersOf, &filter.hidden}) {
        std::ranges::copy_if(*patterns, std::back_inserter(unmatched), [&](const std::string& pattern) {
            return functionsMatching(functions, pattern).empty();
        });
    }
    return unmatched;
}

CallCursor::CallCursor(const ThreadCalls& calls, TimeRange range, const CallRules& rules,
                       bool withAnnotations)
    : m_rules(rules),
      m_showsAll(rules.showsAll() && calls.levels.size() < CallFilter::kUsualDepth),
      m_nesting(calls, range, withAnnotations && !rules.filter().noEvents),
      m_states(calls.levels.size() + 2, rules.outermost())
{
    if (!rules.filter().callersOf.empty())
        findTargets(calls);
}

void CallCursor::findTargets(const ThreadCalls& calls)
{
    for (uint32_t level = 0; level < calls.levels.size(); ++level) {
        calls.levels[level]->forEach({}, [&](const Span& span) {
            if (m_rules.isTarget(FunctionId{span.label}) && span.duration >= m_rules.filter().shortest)
                m_targets.emplace_back(span.start, level);
        });
    }
    std::ranges::sort(m_targets);
}

bool CallCursor::isRemoved(const Call& call) const
{
    // How long an unfinished call takes, and what it would have called, is not known.
    if (call.function() == FunctionId::Event || call.is(CallBits::NoExit | CallBits::Abandoned))
        return false;
    if (call.span.duration < m_rules.filter().shortest)
        return !call.is(CallBits::NoEntry);
    if (m_rules.filter().callersOf.empty())
        return false;
    const auto target = std::ranges::lower_bound(m_targets, std::pair(call.span.start, call.level));
    return call.isAnnotation() || target == m_targets.end() ||
           target->first >= std::max(call.span.end(), call.span.start + 1ns);
}

bool CallCursor::nextFiltered(Call& call)
{
    while (m_nesting.next(call)) {
        if (isRemoved(call)) {
            skipCallees(call);
            continue;
        }
        CallRules::State& state = m_states[call.level + 1] = m_states[call.level];
        call.depth = state.depth;
        call.isShown = m_rules.enter(call.function(), state);
        if (!call.isShown && m_rules.isDeadEnd(state))
            skipCallees(call);
        return true;
    }
    return false;
}

} // namespace tracefin
