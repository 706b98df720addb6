#pragma once

#include "model/formats/common/track_recording.h"
#include "model/formats/perfetto/wire.h"

namespace tracefin::perfetto {

/// Each writes a counter's sample for every number in what Perfetto has polled from /proc and /sys.
void readSystemStatistics(Text message, Timestamp time, trackevent::TrackWriter& out);
void readProcessStatistics(Text message, Timestamp time, trackevent::TrackWriter& out);

} // namespace tracefin::perfetto
