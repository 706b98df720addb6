#pragma once

#include "model/calls/calls.h"
#include "model/document/document.h"

namespace tracefin::calls {

/// Under a thread's lane: its calls as the filter in force shows them, with its time off the CPU inside them.
/// Filtering takes a pass over the calls, so the lanes are kept until the filter changes. Thread-safe.
class CallLanes {
public:
    CallLanes(std::shared_ptr<const Calls> calls, const Trace& trace)
        : m_calls(std::move(calls)), m_trace(trace)
    {
        for (const ThreadCalls& each : m_calls->threads) {
            // Markers have a lane of their own.
            if (each.source != ThreadCalls::Source::Markers)
                m_byThread[each.thread].push_back(&each);
        }
    }

    std::vector<Lane> of(ThreadId thread);

private:
    std::shared_ptr<const Calls> m_calls;
    const Trace& m_trace;
    std::map<ThreadId, std::vector<const ThreadCalls*>> m_byThread;
    std::mutex m_mutex;
    std::map<ThreadId, std::pair<CallFilter, std::vector<Lane>>> m_made;
};

} // namespace tracefin::calls
