#pragma once

#include "model/base/failure.h"
#include "model/filter/expression.h"
#include "model/store/recording.h"

namespace tracefin::rules {

/// A filter, less the terms that need more than the event itself.
Result<Expression> parseCondition(const std::string& text);

using Condition = std::function<bool(const Event&)>;
/// Throws MissingField.
Condition bindCondition(const Expression& expression, const Recording& recording, const EventType& type);

} // namespace tracefin::rules
