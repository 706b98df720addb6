#pragma once

#include "widgets/session/session.h"

namespace tracefin {

/// The text of one row of the event table, a cell for each of the workspace's columns.
/// `previous` is the time of the row before.
std::vector<std::string> cellsOf(const Workspace& workspace, const EventList& everything,
                                 const EventRef& where, const Event& event,
                                 std::optional<Timestamp> previous);

/// The rows as tab-separated text, or as CSV under a header.
void writeRows(const Workspace& workspace, const EventList& events, Row first, int64_t count, bool asCsv,
               const std::function<void(std::string_view)>& write, Progress& progress);

} // namespace tracefin
