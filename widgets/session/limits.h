#pragma once

// The user's own limits on the delays of tasks.

#include "widgets/session/session.h"

namespace tracefin {

/// Its name if that is its alone, so that the limit fits the next recording too.
std::string nameForLimit(const ThreadTable& threads, ThreadId thread);
/// "100 µs", or empty if the task has none.
QString limitText(const Session& session, const std::string& task);
/// Empty text takes the limit away. Text that is no length of time changes nothing, and gives a message.
void setLimit(Session& session, const std::string& task, const QString& text);
void askForLimit(Session& session, const std::string& task, QWidget* parent);

} // namespace tracefin
