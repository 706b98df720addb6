#include "plugins/calls/call_lanes.h"

#include "model/calls/call_cursor.h"
#include "model/calls/call_text.h"

#include <deque>

namespace tracefin::calls {
namespace {

class CallLegend final : public SpanLegend {
public:
    CallLegend(std::shared_ptr<const Calls> calls, const Trace& trace, const ThreadCalls& thread)
        : m_calls(std::move(calls)), m_thread(thread), m_trace(trace)
    {
    }

    Look look(uint32_t label) const override
    {
        return FunctionId{label} == FunctionId::Unknown ? Look{Ink::Unknown}
                                                        : m_calls->functions.lookOf(FunctionId{label});
    }

    std::string caption(const Span& span) const override
    {
        switch (FunctionId{span.label}) {
        case FunctionId::Sleep:
            return "off the CPU";
        case FunctionId::Preemption:
            return "preempted";
        case FunctionId::Event:
            return m_calls->eventTexts[span.detail];
        default:
            return m_calls->functions[FunctionId{span.label}].name;
        }
    }

    Details details(const Span& span) const override
    {
        Details details{.title = caption(span), .subject = Place{span.range(), m_thread.thread}};
        if (Call{span}.isAnnotation())
            return details;
        const Function& function = m_calls->functions[FunctionId{span.label}];
        const CallText text(m_trace, *m_calls, m_thread);
        const Duration offCpu = m_thread.timeIn(FunctionId::Sleep, span.range()) +
                                m_thread.timeIn(FunctionId::Preemption, span.range());
        std::string arguments;
        for (const auto& [name, value] : text.namedArguments(span))
            arguments += (arguments.empty() ? "" : ", ") + (name.empty() ? value : name + " = " + value);
        details.facts = {
            {"Arguments", arguments},
            {"Result", text.result(span)},
            {function.kind == Function::Library && !function.hasSourceLine() ? "Called from" : "Defined in",
             function.kind == Function::Kernel ? "the kernel" : function.origin},
            {"Off the CPU", offCpu > 0ns ? formatDuration(offCpu) : ""},
            {"Note", std::string(doubtAbout(span))}};
        std::erase_if(details.facts, [](const Fact& fact) { return fact.value.empty(); });
        return details;
    }

private:
    std::shared_ptr<const Calls> m_calls;
    const ThreadCalls& m_thread;
    const Trace& m_trace;
};

/// Spans that are laid out anew for one lane.
struct Rows {
    Arena arena;
    std::deque<SpanList> byDepth;

    void add(uint32_t depth, const Span& span)
    {
        if (depth >= byDepth.size())
            byDepth.resize(depth + 1);
        byDepth[depth].append(arena, span);
    }
};

Lane laneOf(const std::shared_ptr<const Calls>& calls, const Trace& trace, const ThreadCalls& thread,
            const CallFilter& filter)
{
    Lane lane{.id = kCallsLaneId, .title = "calls"};
    const auto legend = std::make_shared<const CallLegend>(calls, trace, thread);
    const auto rows = std::make_shared<Rows>();
    if (const CallRules rules(calls->functions, filter); rules.showsAll()) {
        for (const auto& level : thread.levels)
            lane.layers.push_back({level, legend, static_cast<int>(lane.layers.size())});
        for (const Annotation& annotation :
             std::span(thread.annotations).first(rules.filter().noEvents ? 0 : thread.annotations.size()))
            rows->add(annotation.level, annotation.span);
    } else {
        CallCursor cursor(thread, {}, rules);
        for (Call call; cursor.next(call);) {
            if (call.isShown)
                rows->add(call.depth, call.span);
        }
    }
    for (int depth = 0; SpanList & row : rows->byDepth) {
        row.seal(rows->arena);
        if (!row.empty())
            lane.layers.push_back({{rows, &row}, legend, depth});
        ++depth;
    }
    return lane;
}

} // namespace

std::vector<Lane> CallLanes::of(ThreadId thread)
{
    const auto own = m_byThread.find(thread);
    if (own == m_byThread.end())
        return {};
    const CallFilter filter = m_calls->view().filter;
    std::unique_lock lock(m_mutex);
    if (const auto made = m_made.find(thread); made != m_made.end() && made->second.first == filter)
        return made->second.second;
    lock.unlock();
    std::vector<Lane> lanes;
    lanes.reserve(own->second.size());
    for (const ThreadCalls* each : own->second)
        lanes.push_back(laneOf(m_calls, m_trace, *each, filter));
    std::erase_if(lanes, [](const Lane& lane) { return lane.layers.empty(); });
    lock.lock();
    m_made[thread] = {filter, lanes};
    return lanes;
}

} // namespace tracefin::calls
