#pragma once

#include "kernel/event_selection.h"
#include "kernel/tracefs.h"
#include "output/sink.h"

namespace tracefin::record {

// Collects the formats of `events`, the symbols, and the rest of what a trace.dat says about its machine.
Result<Machine> describeMachine(const Tracefs& top, const Tracefs& buffer, const EventSelection& events,
                                Reporter& reporter);

// From the text of events/header_page.
Result<PageLayout> parsePageLayout(std::string_view header);

} // namespace tracefin::record
