#pragma once

// Perfetto and Chrome both want slices on tracks in which they nest strictly, and counters.

#include "model/export/job.h"

namespace tracefin::exporting {

struct TimelineTrack {
    /// From 1; no two tracks or counters have the same.
    uint64_t id = 0;
    std::string name;
    /// Whose it is, if it is any thread's.
    const Thread* thread = nullptr;
    /// It is the thread's own track, rather than another beside that.
    bool isThread = false;
};

struct TimelineSlice {
    TimeRange range;
    bool isInstant = false;
    std::string name;
    std::string category;
    /// Each value is JSON.
    std::vector<std::pair<std::string, std::string>> args;
    std::vector<uint64_t> flowsOut;
    std::vector<uint64_t> flowsIn;
};

class TimelineWriter {
public:
    virtual ~TimelineWriter() = default;

    virtual void openTrack(const TimelineTrack& track) = 0;
    /// In the order of their starts, outer ones first.
    virtual void addSlice(const TimelineTrack& track, const TimelineSlice& slice) = 0;
    virtual void closeTrack(const TimelineTrack& /*track*/) {}
    /// The samples from `first` up to `end`.
    virtual void addCounter(uint64_t id, const CounterSeries& series, size_t first, size_t end) = 0;
};

/// Gives the writer what starts within the job's scope, of the lanes that `wants` accepts.
void writeTimeline(Job& job, const std::function<bool(const Lane&)>& wants, TimelineWriter& writer);

} // namespace tracefin::exporting
