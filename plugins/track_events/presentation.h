#pragma once

#include "model/plugin/document.h"
#include "plugins/track_events/track_book.h"

namespace tracefin::trackevent {

TableInfo flowsTable();

/// Lanes, tables and warnings.
Results present(const std::shared_ptr<TrackBook>& book, const Document& document);

} // namespace tracefin::trackevent
