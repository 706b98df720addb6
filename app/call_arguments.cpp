#include "app/call_arguments.h"

#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/base/text.h"
#include "model/calls/call_cursor.h"

#include <fmt/format.h>

namespace tracefin {

void CallArguments::declare(Arguments& arguments)
{
    arguments.optional("-D,--depth", "DEPTH", m_depth, "Calls: at most this many levels");
    arguments.repeated("-F,--only", "FUNC", m_filter.only, "Calls: only this function, and what it calls");
    arguments.repeated("-N,--notrace", "FUNC", m_filter.without,
                       "Calls: neither this function, nor what it calls");
    arguments.repeated("-C,--caller-filter", "FUNC", m_filter.callersOf,
                       "Calls: only this function, and its callers");
    arguments.repeated("-H,--hide", "FUNC", m_filter.hidden, "Calls: not this function, but what it calls");
    arguments.optional("-t,--time-filter", "TIME", m_shortest, "Calls: none that is quicker, such as 10us");
    arguments.flag("--mine", m_filter.onlyMine,
                   "Calls: only your own code, which gets the time of the system's libraries");
    arguments.flag("--no-libcall", m_filter.noLibraryCalls, "Calls: none into libraries");
    arguments.flag("--no-event", m_filter.noEvents, "Calls: no events, and no time off the CPU");
    arguments.flag("--no-idle", m_filter.noIdle, "Calls: no samples of the idle task");
    arguments.optional(
        "--stacks", "KIND", m_source,
        "Calls: which samples, or which part of timed calls: cycles, on-CPU, off-CPU, wall-clock");
}

void CallArguments::declareMeasure(Arguments& arguments)
{
    arguments.choice("--by", {"usual", "time", "count"}, m_measure,
                     "Folded stacks: what a line's number means; for samples, time is their periods");
}

CallFilter CallArguments::filter() const
{
    CallFilter filter = m_filter;
    if (m_depth == 0)
        throw UsageError("-D needs a depth of 1 or more.");
    if (m_depth)
        filter.depth = static_cast<int>(std::min<size_t>(*m_depth, INT32_MAX));
    const auto shortest = m_shortest ? parseCallTime(*m_shortest) : 0ns;
    if (!shortest)
        throw UsageError("-t needs a time such as 10us or 1.5ms, not \"" + printable(*m_shortest) + "\".");
    filter.shortest = *shortest;
    return filter;
}

void CallArguments::apply(Document& document) const
{
    const CallFilter wanted = filter();
    if (wanted.isEmpty() && !m_source && m_measure == "usual")
        return;
    analyse(document, kFunctionsTable);
    const auto found = document.shared<Calls>();
    if (!found)
        return;
    std::vector<std::string> sources = found->sourceNames();
    const size_t count = sources.size();
    for (const char* part : {kOnCpuSamples, kOffCpuSamples}) {
        if (found->knowsOffCpuTime() && std::ranges::count(sources, part) == 0)
            sources.emplace_back(part);
    }
    const auto source = m_source ? std::ranges::find(sources, *m_source) : sources.begin();
    if (source == sources.end())
        throw UsageError(fmt::format("There are no stacks of \"{}\". There are: {}.", printable(*m_source),
                                     fmt::join(sources, ", ")));
    CallView view{wanted, static_cast<size_t>(source - sources.begin())};
    if (view.source >= count)
        view = {.filter = wanted, .time = *source == kOnCpuSamples ? CallTime::OnCpu : CallTime::OffCpu};
    if (m_measure != "usual")
        view.measure = m_measure == "time" ? CallMeasure::Weight : CallMeasure::Count;
    found->setView(view);
    if (wanted.onlyMine && !found->functions.hasMine())
        warn(document.path(), "--mine leaves no function: all are the kernel's or the system's.");
    for (const std::string& pattern : unmatchedPatterns(found->functions, wanted))
        warn(document.path(), "No function that was called matches \"" + printable(pattern) + "\".");
}

std::shared_ptr<const Calls> CallArguments::calls(Document& document) const
{
    analyse(document, kFunctionsTable);
    apply(document);
    if (auto found = document.shared<Calls>())
        return found;
    throw Failure(document.path() + ": it has neither calls nor stacks. Record it with uftrace, with "
                                    "-p function_graph, with stack traces, or with perf record -g.");
}

CallTree CallArguments::tree(Document& document, const Scope& scope) const
{
    const auto found = calls(document);
    return callTree(found, {scope, found->view()}, Progress());
}

} // namespace tracefin
