#pragma once

#include "widgets/session/session.h"

namespace tracefin {

/// "Only this task", "Hide this task" and "Show its lane".
void addTaskActions(QMenu& menu, Session& session, size_t trace, ThreadId thread);
void addCpuActions(QMenu& menu, Session& session, Cpu cpu);
/// All that can be done with an event, or with one of its fields.
void addEventActions(QMenu& menu, Session& session, const EventRef& event, const std::string& field = {});

/// The filter term for a thread: by its name if that is enough.
std::string taskTerm(const ThreadTable& threads, ThreadId thread);

} // namespace tracefin
