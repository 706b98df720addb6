#include "plugins/calls/call_lanes.h"

#include "model/calls/call_cursor.h"
#include "model/calls/call_text.h"

#include <deque>

namespace tracefin::calls {
namespace {

class CallLegend final : public SpanLegend {
public:
    CallLegend(std::shared_ptr<const Calls> calls, const Trace& trace, const ThreadCalls& thread)
        : m_calls(std::move(calls)), m_thread(thread), m_text(trace, *m_calls, thread)
    {
    }

    Look look(uint32_t label) const override
    {
        switch (FunctionId{label}) {
        case FunctionId::Unknown:
            return {Ink::Unknown};
        case FunctionId::Sleep:
            return {Ink::Stopped};
        case FunctionId::Preemption:
            return {Ink::Preempted};
        default:
            return {Ink::Keyed, m_calls->functions[FunctionId{label}].nameHash};
        }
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
        const Duration offCpu = offCpuWithin(span.range());
        details.facts = {
            {"Arguments", m_text.arguments(span)},
            {"Result", m_text.result(span)},
            {function.kind == Function::Library && !function.hasSourceLine() ? "Called from" : "Defined in",
             function.kind == Function::Kernel ? "the kernel" : function.origin},
            {"Off the CPU", offCpu > 0ns ? formatDuration(offCpu) : ""},
            {"Note", std::string(doubtAbout(span))}};
        std::erase_if(details.facts, [](const Fact& fact) { return fact.value.empty(); });
        return details;
    }

private:
    Duration offCpuWithin(TimeRange range) const
    {
        const auto startOf = [](const Annotation& annotation) { return annotation.span.start; };
        Duration total{};
        for (auto annotation = std::ranges::lower_bound(m_thread.annotations, range.start, {}, startOf);
             annotation != m_thread.annotations.end() && annotation->span.start < range.end; ++annotation)
            total += annotation->span.duration;
        return total;
    }

    std::shared_ptr<const Calls> m_calls;
    const ThreadCalls& m_thread;
    CallText m_text;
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
    Lane lane{.id = "calls", .title = "calls"};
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
