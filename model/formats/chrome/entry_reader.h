#pragma once

#include "model/formats/chrome/splitter.h"
#include "model/formats/common/track_recording.h"

namespace tracefin::chrome {

/// What a piece says besides its events.
struct ParseStats {
    std::vector<std::pair<trackevent::Owner, std::string>> threadNames;
    std::vector<std::pair<int64_t, std::string>> processNames;
    /// Begins and ends that the file has after a later one of their thread.
    int64_t disordered = 0;
    int64_t unreadable = 0;
    int64_t unsoundArgs = 0;
};

ParseStats readEntries(const Piece& piece, trackevent::TrackWriter& out);

} // namespace tracefin::chrome
