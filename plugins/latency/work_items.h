#pragma once

// What a kworker executes, and who had queued that.

#include "plugins/latency/cause.h"

namespace tracefin::latency {

constexpr Need kWorkEvents{"workqueue_execute_start", "-e workqueue"};

struct WorkItem {
    TimeRange range;
    std::string function;
    std::optional<LoggedEvent> started;
    /// Only workItemAt looks for these two. An interrupt is no queuer.
    std::optional<LoggedEvent> queued;
    std::optional<ThreadId> queuer;
};

/// Clipped to the range.
std::vector<WorkItem> workItemsIn(const CauseInputs& inputs, ThreadId worker, TimeRange range);
std::optional<WorkItem> workItemAt(const CauseInputs& inputs, ThreadId worker, Timestamp time);

} // namespace tracefin::latency
