#pragma once

#include "model/calls/calls.h"

namespace tracefin {
class Trace;
}

namespace tracefin::calls {

/// One call, with where it lies.
struct PlacedCall {
    const ThreadCalls* thread = nullptr;
    uint32_t level = 0;
    Span span;
};

/// How a slow call differs from others of its function.
struct CallDifference {
    /// Each about a callee, a wait or an argument.
    std::string sentences;
    /// The others spend most of their time asleep too.
    bool isMeantToWait = false;
    /// Most of the excess went by in asking for a lock.
    bool isLockWait = false;
};

std::optional<PlacedCall> findCall(const Calls& calls, FunctionId function, const Place& place);

/// It looks at a few hundred of the others, those nearest in time.
CallDifference differenceOf(const PlacedCall& slow, Duration excess, const Calls& calls, const Trace& trace);

} // namespace tracefin::calls
