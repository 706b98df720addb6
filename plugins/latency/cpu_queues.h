#pragma once

// Questions about CPUs and their queues that several causes ask.

#include "plugins/latency/cause.h"

namespace tracefin::latency {

/// The fair scheduler's longest round, on any kernel with its default settings.
constexpr Duration kLongestTurn = 24ms;

/// Whether the holder takes turns with the segment's thread: both are ordinary, or of one real-time priority.
bool isPeer(const CauseInputs& inputs, const Segment& segment, const Holder& holder);
/// The most time that any one task had.
Duration longestHolderOf(const Segment& segment);
/// Another CPU that was idle for at least half of the range.
std::optional<Cpu> idleCpuIn(const CauseInputs& inputs, TimeRange range, Cpu except);
/// Whether it was running, or wanted to.
bool isBusyAt(const CauseInputs& inputs, ThreadId thread, Timestamp time);
/// The last sleep of a thread that is awake at `time`.
sched::Phase sleepBefore(const CauseInputs& inputs, ThreadId thread, Timestamp time);
/// The last expiry of a timer whose function matches the glob.
std::optional<LoggedEvent> timerExpiry(const CauseInputs& inputs, const std::string& function,
                                       TimeRange range);
/// The switches, or the wake-up, with which a stretch on a CPU begins and ends.
std::vector<Evidence> switchesAround(const CauseInputs& inputs, Cpu cpu, TimeRange range);

} // namespace tracefin::latency
