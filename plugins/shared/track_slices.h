#pragma once

#include "plugins/shared/marker_slices.h"

namespace tracefin {

/// The slices of Perfetto's and Chrome's threads. The plugin "track_events" shares this with those that need
/// it.
struct TrackSlices : MarkerSlices {};

} // namespace tracefin
