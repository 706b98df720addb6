#pragma once

#include "model/base/failure.h"
#include "model/filter/expression.h"
#include "model/filter/operand.h"

namespace tracefin::rules {

/// A filter, less the terms that need more than the event itself.
Result<Expression> parseCondition(const std::string& text);

using Condition = std::function<bool(const Event&)>;
/// Sets `missing` to a field that it compares and the type lacks. Such a comparison never holds, as in a
/// filter.
Condition bindCondition(const Expression& expression, const FieldContext& context, const EventType& type,
                        std::string& missing);

} // namespace tracefin::rules
