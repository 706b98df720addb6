#pragma once

// Asks of a trace what the window and the commands would, and drops the answers.

#include "model/view/workspace.h"

namespace tracefin::fuzzing {

/// Prints the first and the last rows in every form.
void printRows(const EventList& events);
void printTables(const Document& document, const Scope& scope);
/// Sketches a lane, and picks and describes its first spans.
void drawLane(const Document& document, const Lane& lane, TimeRange range);
void drawWorkspace(const Workspace& workspace);

/// All of these, the findings and the calls. Exports are slow, so `variant` chooses one at most.
/// Throws if a plugin has failed.
void tour(const std::shared_ptr<Document>& document, size_t variant);

} // namespace tracefin::fuzzing
