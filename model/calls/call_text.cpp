#include "model/calls/call_text.h"

#include "model/store/trace.h"

namespace tracefin {

CallText::CallText(const Trace& trace, const Calls& calls, const ThreadCalls& thread)
    : m_trace(trace), m_calls(calls), m_thread(thread)
{
}

std::string CallText::valuesAt(Timestamp time, uint32_t before) const
{
    const Stream& stream = m_trace.streams()[slot(m_thread.valueStream)];
    for (const Block& block : std::span(stream.blocks).subspan(stream.blockFrom(time))) {
        for (size_t index = block.countBefore(time); index < block.size(); ++index) {
            if (block.time(index) != time)
                return {};
            const EventType& type = m_trace.schema()[block.type(index)];
            const EventHandle event = m_trace.event(m_thread.valueStream, block, index);
            const std::string_view values = type.field(type.find("args") ? "args" : "retval").text(*event);
            if (!values.empty() && before-- == 0)
                return std::string(values);
        }
    }
    return {};
}

std::string CallText::arguments(const Span& call) const
{
    return call.detail & CallBits::HasArguments
               ? valuesAt(call.start, CallBits::count(CallBits::BeforeArguments, call.detail))
               : "";
}

std::string CallText::result(const Span& call) const
{
    return call.detail & CallBits::HasResult
               ? valuesAt(call.end(), CallBits::count(CallBits::BeforeResult, call.detail))
               : "";
}

void CallText::appendCall(const Span& call, std::string& out) const
{
    const Function& function = m_calls.functions[FunctionId{call.label}];
    out += function.name;
    if (call.detail & CallBits::HasArguments)
        out.append("(").append(arguments(call)).append(")");
    else if (!function.name.ends_with(')') && function.kind != Function::Marker &&
             function.kind != Function::None)
        out += "()";
}

std::string CallText::summary(const Call& call) const
{
    if (call.isAnnotation()) {
        const bool isEvent = call.function() == FunctionId::Event;
        return "/* " +
               (isEvent ? m_calls.eventTexts[call.span.detail] : m_calls.functions[call.function()].name) +
               " */";
    }
    std::string text;
    appendCall(call.span, text);
    return call.is(CallBits::HasResult) ? text + " = " + result(call.span) : text;
}

std::string_view doubtAbout(const Span& call)
{
    if (call.detail & CallBits::Abandoned)
        return "It never returned: an exec or a longjmp left it.";
    if (call.detail & CallBits::Landing)
        return "It returned a second time, after a longjmp.";
    if (call.detail & CallBits::CrossesLoss)
        return "Records were lost meanwhile.";
    if (call.detail & CallBits::NoExit)
        return "It was still running when its thread's records ended.";
    return call.detail & CallBits::NoEntry ? "It began before its thread's records do." : "";
}

} // namespace tracefin
