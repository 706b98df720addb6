#pragma once

#include "model/calls/nesting_cursor.h"

namespace tracefin {

class Trace;

/// Puts the calls of one thread into words. Arguments and results stay in the file until they are asked for.
class CallText {
public:
    CallText(const Trace& trace, const Calls& calls, const ThreadCalls& thread);

    /// Empty if none were recorded.
    std::string arguments(const Span& call) const;
    std::string result(const Span& call) const;
    /// Appends "name(arguments)".
    void appendCall(const Span& call, std::string& out) const;
    /// "name(arguments) = result", or the comment that stands for an annotation.
    std::string summary(const Call& call) const;

private:
    std::string valuesAt(Timestamp time, uint32_t before) const;

    const Trace& m_trace;
    const Calls& m_calls;
    const ThreadCalls& m_thread;
};

/// Why a call's duration is not to be trusted; empty if it is.
std::string_view doubtAbout(const Span& call);

} // namespace tracefin
