#pragma once

#include "model/plugin/plugin.h"
#include "plugins/markers/marker_data.h"

namespace tracefin::markers {

TableInfo markersTable();

/// Lanes, tables and warnings. `threads` must outlive them.
Results present(const std::shared_ptr<const MarkerData>& data, const ThreadTable& threads);

} // namespace tracefin::markers
