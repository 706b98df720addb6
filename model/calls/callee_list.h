#pragma once

#include "model/base/progress.h"
#include "model/calls/call_cursor.h"

namespace tracefin {

/// Lists what one call calls directly, a page at a time, for a replay that unfolds on demand.
class CalleeList {
public:
    struct Entry {
        Call call;
        bool hasCallees = false;
    };

    /// Without a caller, it lists the outermost calls. The thread and the rules must outlive it.
    CalleeList(const ThreadCalls& thread, const CallRules& rules, TimeRange range,
               const std::optional<Call>& caller);

    std::vector<Entry> next(size_t count, const Progress& progress);
    bool hasMore() const { return m_pending.has_value(); }

private:
    bool nextBelowCaller(Call& call, const Progress& progress);

    CallCursor m_cursor;
    std::optional<Call> m_caller;
    bool m_isInCaller;
    std::optional<Entry> m_pending;
};

} // namespace tracefin
