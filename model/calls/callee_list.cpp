#include "model/calls/callee_list.h"

namespace tracefin {

CalleeList::CalleeList(const ThreadCalls& thread, const CallRules& rules, TimeRange range,
                       const std::optional<Call>& caller)
    : m_cursor(thread, caller ? range.clippedTo({caller->span.start - 1ns, caller->span.end() + 1ns}) : range,
               rules),
      m_caller(caller),
      m_isInCaller(!caller)
{
}

bool CalleeList::nextBelowCaller(Call& call, const Progress& progress)
{
    while (m_cursor.next(call)) {
        progress.check();
        if (!m_isInCaller)
            m_isInCaller = call.level == m_caller->level && call.span == m_caller->span;
        else if (m_caller && call.level <= m_caller->level)
            return false;
        else if (call.isShown)
            return true;
    }
    return false;
}

std::vector<CalleeList::Entry> CalleeList::next(size_t count, const Progress& progress)
{
    const uint32_t depth = m_caller ? m_caller->depth + 1 : 0;
    std::vector<Entry> entries;
    // An entry is complete once the call after it is known.
    for (Call call; entries.size() < count;) {
        const bool found = nextBelowCaller(call, progress);
        if (found && call.depth > depth && m_pending) {
            m_pending->hasCallees = true;
            m_cursor.skipCallees(m_pending->call);
            continue;
        }
        if (m_pending)
            entries.push_back(*m_pending);
        m_pending = found ? std::optional(Entry{call}) : std::nullopt;
        if (!found)
            break;
    }
    return entries;
}

} // namespace tracefin
