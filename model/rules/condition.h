#pragma once

#include "model/base/failure.h"
#include "model/filter/expression.h"
#include "model/rules/term.h"

namespace tracefin::rules {

/// A filter, less the terms that need more than the event itself.
Result<Expression> parseCondition(const std::string& text);

using Condition = std::function<bool(const Event&)>;
/// Sets `missing` to a field that it compares and the type lacks. Such a comparison never holds, as in a
/// filter.
Condition bindCondition(const Expression& expression, const Vocabulary& vocabulary, std::string& missing);

} // namespace tracefin::rules
