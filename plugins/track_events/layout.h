#pragma once

#include "plugins/track_events/track_book.h"

#include <deque>

namespace tracefin::trackevent {

/// More rows than this are of no use to anyone.
constexpr size_t kMostRows = 1024;

/// A track's slices before they are dealt to rows, in the order of their starts.
struct Draft {
    std::deque<Span> slices;
    std::deque<Span> instants;
};

/// Deals the slices to the track's rows, and returns how many found no room.
int64_t layOut(Draft draft, Arena& arena, Track& track);

/// A moment at which a flow touches a track.
struct FlowPoint {
    enum Role : uint8_t { Starts, Passes, Ends };
    enum Binding : uint8_t { Around, Next, Starting };

    uint64_t flow = 0;
    Timestamp time;
    uint32_t track = 0;
    /// Of the slice where the binding is Starting, and else of the flow.
    uint32_t label = 0;
    Role role = Passes;
    Binding binding = Around;
};

/// Joins the points of each flow, which must be in time order, and gives the flows to the book.
void joinFlows(std::vector<FlowPoint> points, TrackBook& book);

} // namespace tracefin::trackevent
