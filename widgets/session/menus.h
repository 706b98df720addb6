#pragma once

#include "widgets/session/session.h"

namespace tracefin {

/// It deletes itself when it closes, and closes when the traces change, since its entries refer to them.
QMenu* newContextMenu(QWidget* parent, const Session& session);
/// "Only this task", "Filter out this task" and "Show its lane".
void addTaskActions(QMenu& menu, Session& session, size_t trace, ThreadId thread);
void addCpuActions(QMenu& menu, Session& session, Cpu cpu);
/// The call filters for a function, its slowest call and its source.
void addCallActions(QMenu& menu, Session& session, size_t trace, FunctionId function);
/// Whether some lanes are selected, or the filter names tasks or CPUs, and others are shown too.
bool hasLanesToHide(const Session& session);
/// Hide empty, fold all, unfold all and reset.
void addBulkLaneActions(QMenu& menu, Session& session);
/// All that can be done with an event, or with one of its fields.
void addEventActions(QMenu& menu, Session& session, const EventRef& event, const std::string& field = {});

/// Opens the Pivot tab on a table or a type of event.
void showPivot(Session& session, const std::string& table);

} // namespace tracefin
