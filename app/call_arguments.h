#pragma once

#include "app/command.h"
#include "model/calls/call_tree.h"

namespace tracefin {

/// uftrace's call filters (-D, -F, -N, -C, -H, -t, --no-libcall, --no-event), --mine, --no-idle and --stacks.
class CallArguments {
public:
    void declare(Arguments& arguments);
    /// --by, for folded stacks.
    void declareMeasure(Arguments& arguments);

    /// Throws UsageError, so call it before a long load too.
    CallFilter filter() const;
    /// Puts the filter in force for the lanes and the table `functions`, and warns of names that match
    /// nothing.
    void apply(Document& document) const;
    /// Throws Failure if the trace has neither calls nor stacks.
    std::shared_ptr<const Calls> calls(Document& document) const;
    /// The merged tree of the filtered calls or stacks within the scope. Throws like `calls`.
    CallTree tree(Document& document, const Scope& scope) const;

private:
    CallFilter m_filter;
    std::optional<size_t> m_depth;
    std::optional<std::string> m_shortest;
    std::optional<std::string> m_source;
    std::string m_measure = "usual";
};

} // namespace tracefin
