#pragma once

#include "plugins/track_events/track_data.h"

#include <deque>

namespace tracefin::trackevent {

/// More rows than this are of no use to anyone.
constexpr size_t kMostRows = 1024;

/// Puts one track's slices into its rows. They come in the order of their starts, and are held back only
/// until they and all before them have ended.
class Layout {
public:
    Layout(Arena& arena, bool nests) : m_nests(nests), m_nested(arena), m_loose(arena), m_instants(arena) {}

    /// The slice stays where it is for as long as its detail is NeverEnds.
    Span& add(const Span& slice);
    void addInstant(const Span& instant) { m_instants.fit(instant); }
    /// What has not ended lasts until `end`, or until the last slice ends. Adds to the data's counts.
    void finish(Timestamp end, Track& track, TrackData& data);

private:
    class Rows {
    public:
        explicit Rows(Arena& arena) : m_arena(arena) {}

        /// Below the slice that it lies in. Returns false if it sticks out of that.
        bool nest(const Span& span);
        /// In the first row that is free.
        bool fit(const Span& span);
        void giveTo(Track& track);

    private:
        void append(size_t row, const Span& span);

        Arena& m_arena;
        std::vector<SpanList> m_rows;
        std::vector<Timestamp> m_ends;
        size_t m_depth = 0;
    };

    void placeBefore(Timestamp time, bool evenOpenOnes);

    bool m_nests;
    std::deque<Span> m_held;
    size_t m_nextCheck = 0;
    Timestamp m_lastEnd = kMinTime;
    int64_t m_leftOut = 0;
    Rows m_nested;
    Rows m_loose;
    Rows m_instants;
};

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
    /// Later than `time` if the flow is named on a slice's end.
    Timestamp eventTime;
};

/// Joins the points of each flow, which must be in time order, and gives the flows to the data.
void joinFlows(std::vector<FlowPoint> points, TrackData& data);

} // namespace tracefin::trackevent
