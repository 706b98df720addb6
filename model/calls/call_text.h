#pragma once

#include "model/calls/nesting_cursor.h"
#include "model/symbols/program_recording.h"

namespace tracefin {

class Trace;

/// Its definition is as exact as the recording and the program's file allow, and may be empty.
Signature signatureOf(const Trace& trace, const Function& function);

struct Argument {
    /// Empty if it is not known.
    std::string name;
    std::string value;
};

/// Puts the calls of one thread into words. Arguments and results stay in the file until they are asked for.
class CallText {
public:
    CallText(const Trace& trace, const Calls& calls, const ThreadCalls& thread);

    /// Empty if none were recorded.
    std::string arguments(const Span& call) const;
    std::string result(const Span& call) const;
    /// Unlike the others, this one is not thread-safe.
    std::vector<Argument> namedArguments(const Span& call) const;
    /// Appends "name(arguments)".
    void appendCall(const Span& call, std::string& out) const;
    /// "name(arguments) = result", or the comment that stands for an annotation.
    std::string summary(const Call& call) const;

private:
    std::string valuesAt(Timestamp time, uint32_t before) const;
    const KernelValues* kernelValuesOf(const Span& call) const;
    bool isOfKernel(const Span& call) const
    {
        return m_thread.source != ThreadCalls::Source::Uftrace ||
               m_calls.functions[FunctionId{call.label}].kind == Function::Kernel;
    }

    const Trace& m_trace;
    const Calls& m_calls;
    const ThreadCalls& m_thread;
    mutable std::map<FunctionId, std::vector<std::string>> m_parameters;
};

/// The user's own functions that ran for most of the range, innermost first.
std::vector<FunctionId> ownFunctionsDuring(const Calls& calls, const ThreadCalls& thread, TimeRange range);

/// Why a call's duration is not to be trusted; empty if it is.
std::string_view doubtAbout(const Span& call);

} // namespace tracefin
