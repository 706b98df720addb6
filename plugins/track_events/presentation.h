#pragma once

#include "model/document/document.h"
#include "plugins/track_events/track_data.h"

namespace tracefin::trackevent {

TableInfo flowsTable();

/// Lanes, tables and warnings.
Results present(const std::shared_ptr<TrackData>& data, const Document& document);

} // namespace tracefin::trackevent
