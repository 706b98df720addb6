#pragma once

#include "model/document/document.h"
#include "plugins/track_events/track_data.h"

namespace tracefin::trackevent {

/// The tracks, with where each is shown.
struct TrackPlacement {
    std::shared_ptr<const TrackData> data;
    /// By track, without a range.
    std::vector<Place> places;
    /// By label.
    std::vector<uint32_t> colours;

    Place placeOf(const SliceKey& slice) const
    {
        Place place = places[slice.track];
        place.range = {slice.start, slice.start + slice.duration};
        return place;
    }
};

/// Arguments stay in the file until a slice is selected.
std::shared_ptr<const SpanLegend> legendOf(std::shared_ptr<const TrackPlacement> placement, uint32_t track,
                                           const Trace& trace);

} // namespace tracefin::trackevent
