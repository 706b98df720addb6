#include "model/calls/call_text.h"

#include "model/base/text.h"
#include "model/query/time_ranges.h"
#include "model/store/trace.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

/// The kernel does not know a result's type. As in its own text, what looks like an error number is one.
std::string kernelResultText(int64_t result)
{
    constexpr int64_t kMostErrors = 4095;
    const int64_t asInt = result >> 32 == 0 ? static_cast<int32_t>(result) : result;
    return asInt >= -kMostErrors && asInt <= kMostErrors
               ? std::to_string(asInt)
               : fmt::format("{:#x}", static_cast<uint64_t>(result));
}

/// Quotes within a string are not escaped, so a string ends only at a quote that a comma follows.
std::vector<std::string_view> splitArguments(std::string_view text)
{
    std::vector<std::string_view> values;
    while (!text.empty()) {
        const size_t quote =
            text.starts_with('"') ? std::min(text.find("\", ", 1), text.find("\"s, ", 1)) : 0;
        const size_t end = std::min(text.find(", ", text.starts_with('\'') ? 2 : quote), text.size());
        values.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 2, text.size()));
    }
    return values;
}

} // namespace

Signature signatureOf(const Trace& trace, const Function& function)
{
    const auto* program = dynamic_cast<const ProgramRecording*>(&trace.recording());
    Signature signature = program && function.number ? program->signatureOf(*function.number) : Signature();
    if (signature.definition.empty())
        signature.definition = function.hasSourceLine() && function.kind == Function::Own
                                   ? function.origin
                                   : function.definition;
    return signature;
}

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

const KernelValues* CallText::kernelValuesOf(const Span& call) const
{
    const auto together = std::ranges::equal_range(m_thread.kernelValues, call.end(), {}, &KernelValues::end);
    const auto own =
        std::ranges::find(together, static_cast<uint32_t>(nanos(call.duration)), &KernelValues::length);
    return own == together.end() ? nullptr : &*own;
}

std::string CallText::arguments(const Span& call) const
{
    if (!(call.detail & CallBits::HasArguments))
        return {};
    if (!isOfKernel(call))
        return valuesAt(call.start, CallBits::count(CallBits::BeforeArguments, call.detail));
    const KernelValues* values = kernelValuesOf(call);
    return values ? m_calls.eventTexts[values->arguments] : "";
}

std::string CallText::result(const Span& call) const
{
    if (!(call.detail & CallBits::HasResult))
        return {};
    if (!isOfKernel(call))
        return valuesAt(call.end(), CallBits::count(CallBits::BeforeResult, call.detail));
    const KernelValues* values = kernelValuesOf(call);
    return values ? kernelResultText(values->result) : "";
}

std::vector<Argument> CallText::namedArguments(const Span& call) const
{
    const FunctionId function{call.label};
    const std::string text = arguments(call);
    const auto [known, isNew] = m_parameters.try_emplace(function);
    if (isNew)
        known->second = signatureOf(m_trace, m_calls.functions[function]).parameters;
    const std::vector<std::string_view> values = splitArguments(text);
    std::vector<Argument> all;
    for (std::string_view value : values) {
        std::string name = values.size() == known->second.size() ? known->second[all.size()] : "";
        if (isOfKernel(call) && value.find('=') != std::string_view::npos)
            name = takeUntil(value, '=');
        all.push_back({printable(name), std::string(value)});
    }
    return all;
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

std::vector<FunctionId> ownFunctionsDuring(const Calls& calls, const ThreadCalls& thread, TimeRange range)
{
    std::vector<FunctionId> found;
    for (const auto& level : thread.levels) {
        const auto call = level->at(middleOf(range));
        if (!call || call->range().clippedTo(range).length() < range.length() / 2)
            break;
        if (calls.functions[FunctionId{call->label}].isMine())
            found.push_back(FunctionId{call->label});
    }
    std::ranges::reverse(found);
    return found;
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
