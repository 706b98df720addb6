#pragma once

// `perf trace`. Times are in milliseconds, and there is no CPU:
//
//     0.905 migration/0/16 sched:sched_waking(comm: "perf", pid: 189 (perf), prio: 120)
//     4.970 ( 0.152 ms): sh/222 brk()              = 0x558f13c7a000
//   193.362 (         ): sh/222 futex(val: 223) ...
//   193.362 (14.218 ms): sh/222  ... [continued]: futex()) = 0

#include "model/formats/text/line_head.h"

namespace tracefin::text {

struct TraceLine {
    LineHead head{.clock = LineHead::Clock::Relative};
    bool hasTime = false;
    std::optional<Duration> duration;
    /// Empty for a system call.
    Text system;
    Text name;
    Text arguments;
    bool continuesCall = false;
    /// Of a system call that has returned.
    std::optional<Text> result;
};

std::optional<TraceLine> parseTraceLine(Text text);

} // namespace tracefin::text
