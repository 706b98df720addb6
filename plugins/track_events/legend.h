#pragma once

#include "model/plugin/document.h"
#include "plugins/track_events/track_book.h"

namespace tracefin::trackevent {

/// A book, with where each of its tracks is shown.
struct Atlas {
    std::shared_ptr<const TrackBook> book;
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
std::shared_ptr<const SpanLegend> legendOf(std::shared_ptr<const Atlas> atlas, uint32_t track,
                                           const Trace& trace);

} // namespace tracefin::trackevent
