#pragma once

// What `perf record --switch-events` notes of the scheduler, as events. Readers write them, and the plugin
// "sched" follows them.

#include "model/formats/common/event_writer.h"

namespace tracefin {

struct SwitchRecord {
    static constexpr const char* kSystem = "perf";
    /// The event's task has got a CPU, has left it, or has ended.
    static constexpr const char* kIn = "switch_in";
    static constexpr const char* kOut = "switch_out";
    static constexpr const char* kExit = "switch_exit";

    bool isOut = false;
    bool isPreempted = false;
    /// The task that comes next, or that ran before. Only recordings of whole CPUs have it.
    std::optional<Pid> other;

    const char* name() const { return isOut ? kOut : kIn; }
    void putFields(EventWriter& out) const
    {
        if (isOut)
            out.putSigned("preempted", isPreempted);
        if (other)
            out.putSigned(isOut ? "next_pid" : "prev_pid", raw(*other));
    }
};

} // namespace tracefin
