#pragma once

// Makes rules from a few choices, as the window's dialogs offer them.

#include "model/rules/rule.h"
#include "model/store/trace.h"

namespace tracefin::rules {

/// `split` is a field, common_cpu, common_pid, or empty.
Rule plotRule(const EventType& type, const std::string& field, const std::string& split);
Rule pairRule(const Trigger& start, const Trigger& end, const std::string& label, const std::string& split);

std::vector<std::string> numericFields(const EventType& type, const Event& example);
/// The event of the trace whose name suggests that it ends `start`; else `start` itself, which gives periods.
std::string likelyEnd(const Trace& trace, const EventType& start);
/// The start's key, and the end's.
std::pair<std::vector<std::string>, std::vector<std::string>> likelyKeys(const EventType& start,
                                                                         const EventType& end);

} // namespace tracefin::rules
