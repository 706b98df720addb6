#pragma once

#include "options.h"

#include <map>

namespace tracefin::record {

// "system:event" to its filter, which may be empty.
using EventSelection = std::map<std::string, std::string>;

// An event that several -e name is recorded if any of them would record it. A preset gives way to an -e, so
// that one of its events can be filtered.
Result<EventSelection> selectEvents(const std::vector<EventRequest>& requests, const Strings& available);

} // namespace tracefin::record
