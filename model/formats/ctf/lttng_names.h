#pragma once

// LTTng's kernel tracer has its own names for the kernel's tracepoints and their fields. With the kernel's,
// lanes, rules and Why work unchanged.

#include "model/formats/ctf/message.h"

namespace tracefin::ctf {

struct EventName {
    std::string system;
    std::string name;
};

/// "irq_softirq_entry" becomes irq:softirq_entry, and "provider:event" is split in two.
EventName kernelNameOf(std::string_view lttngName);

/// Renames the fields of an event, and gives values the meaning that they have in the kernel's. `text` is
/// storage for a value that becomes one.
void adoptKernelFields(const EventName& event, std::string_view release, Message& message, std::string& text);

} // namespace tracefin::ctf
