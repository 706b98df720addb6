#pragma once

#include "model/document/document.h"
#include "model/filter/expression.h"

namespace tracefin {

/// The fields of the types that occur, and those that every event has.
std::vector<std::string> fieldNames(const Trace& trace);
/// The types that occur.
std::vector<std::string> eventNames(const Trace& trace);
std::vector<std::string> taskNames(const ThreadTable& threads);

/// Finds the first field that no event of any of these traces has.
FilterResult<void> checkFields(const Expression& expression, const std::vector<const Document*>& documents);
/// The tasks and events that the filter names, but none of these traces has.
std::vector<FilterError> unmatchedNames(const Expression& expression,
                                        const std::vector<const Document*>& documents);

} // namespace tracefin
