#pragma once

// What to draw of a track in a given view, worked out apart from painting. It costs pixels, not events.

#include "model/query/selection.h"

#include <cmath>

namespace tracefin {

/// Maps time to pixels. The origin is subtracted in integers, so a nanosecond stays sharp at any time.
struct Viewport {
    TimeRange range;
    int width = 1;

    double nanosPerPixel() const
    {
        return static_cast<double>(std::max(nanos(range.length()), int64_t{1})) / width;
    }
    double x(Timestamp time) const
    {
        return static_cast<double>(nanos(time - range.start)) / nanosPerPixel();
    }
    Timestamp time(double x) const
    {
        return range.start + Duration(std::llround(std::clamp(x * nanosPerPixel(), -4e18, 4e18)));
    }
    Viewport shifted(Duration by) const { return {range.shifted(by), width}; }
};

struct SpanSketch {
    /// What falls into one pixel of the spans that are too short for a bar.
    struct Column {
        float busy = 0;
        /// Negative if there is nothing. Even the shortest span lights its pixel.
        float longest = -1;
        uint32_t label = 0;
    };

    std::vector<Span> bars;
    /// Empty if there are only bars.
    std::vector<Column> columns;
};

SpanSketch sketchSpans(const SpanList& spans, const Viewport& viewport);

/// By pixel.
std::vector<CounterSeries::Extent> sketchCounter(const CounterSeries& series, const Viewport& viewport);

/// What one pixel has of a lane's events.
struct Tick {
    enum State : uint8_t { None, FilteredOut, Kept };

    State state = None;
    /// Of the first of them.
    TypeId type{};
    Pid pid{};
};

/// By pixel: whether the lane's CPU or thread has an event there. A thread's events have no index of their
/// own, so a lane that has spans to show gets its ticks only when zoomed in.
std::vector<Tick> sketchTicks(const Document& document, const Selection& selection, const Lane& lane,
                              const Viewport& viewport);

} // namespace tracefin
