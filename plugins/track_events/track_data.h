#pragma once

#include "model/results/counter_series.h"
#include "plugins/shared/track_slices.h"

namespace tracefin::trackevent {

/// The slices of one thread, or of one name in one process or thread.
struct Track {
    /// The thread, or the process.
    Pid pid{};
    bool isThread = false;
    /// A named track that belongs to a thread.
    bool isUnderThread = false;
    /// A label.
    uint32_t name = 0;
    /// Labelled and detailed as TrackSlices are. In a thread, the first `nestedRows` nest in each other. Then
    /// come slices that overlap without nesting, then instants.
    std::vector<std::shared_ptr<const SpanList>> rows;
    size_t nestedRows = 0;
};

struct Counter {
    Pid process{};
    /// As recorded. The name of the series also tells it from those of other processes.
    std::string name;
    std::shared_ptr<CounterSeries> series;
};

/// A slice, by what it takes to find it again.
struct SliceKey {
    uint32_t track = 0;
    Timestamp start;
    Duration duration{};
    uint32_t label = 0;

    auto operator<=>(const SliceKey&) const = default;
};

struct Flow {
    SliceKey from;
    SliceKey to;
    /// The start of `to`, unless that is before the flow leaves.
    Timestamp arrival;
};

/// All that the track events of a trace say.
struct TrackData {
    Arena arena;
    TrackSlices slices;
    std::vector<Track> tracks;
    std::vector<Counter> counters;
    /// Both hold every flow, in the order of the slices that they leave and reach.
    std::vector<Flow> flowsOut;
    std::vector<Flow> flowsIn;

    int64_t endsWithoutBegin = 0;
    int64_t neverEnded = 0;
    int64_t tooDeep = 0;
};

} // namespace tracefin::trackevent
