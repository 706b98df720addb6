#pragma once

// Finds the block request that a task waited for. Its completion comes just before the wake-up, in the same
// interrupt or thread, so nothing has to be known about file systems.

#include "plugins/latency/cause.h"

namespace tracefin::latency {

struct BlockRequest {
    LoggedEvent completion;
    /// When it was handed to the device, and to the block layer. Either may be missing.
    std::optional<LoggedEvent> issue;
    std::optional<LoggedEvent> submission;

    uint64_t device() const { return static_cast<uint64_t>(completion.number("dev")); }
    Timestamp start() const { return (submission ? *submission : issue ? *issue : completion)->time; }
    /// The task that submitted it. A kworker that only passes it on is not that.
    std::optional<ThreadId> owner(const CauseInputs& inputs) const;
    /// "a write of 4 KB to 8,0, which was queued for 3 ms and then took 1 ms in the device"
    /// `waitedSince` stands in for a submission that the trace lacks.
    std::string words(Timestamp waitedSince = kMaxTime) const;
    std::vector<Evidence> evidence() const;
};

/// "8,0"
std::string deviceName(uint64_t device);

/// With those of its earlier events that are not before `since`.
BlockRequest requestOf(const CauseInputs& inputs, const LoggedEvent& completion, Timestamp since);
/// The request whose completion ended this sleep.
std::optional<BlockRequest> requestEnding(const CauseInputs& inputs, const Segment& sleep);
/// Whether, lacking block events, the interrupt that ended it or the place where it slept suggests a disk.
bool suggestsDisk(const Segment& sleep, const CallSite& site);

struct RequestsAhead {
    ThreadId owner{};
    int64_t count = 0;
};
/// The task whose earlier requests the device served for most of `wait`, if there is one.
std::optional<RequestsAhead> requestsAhead(const CauseInputs& inputs, const BlockRequest& request,
                                           TimeRange wait);

} // namespace tracefin::latency
