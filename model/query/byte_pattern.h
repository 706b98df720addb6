#pragma once

#include "model/filter/expression.h"

namespace tracefin {

/// The filter for the rows whose `tx` or `rx` holds a pattern such as "9f ?? 25" or "tx: ^03 * ff$".
/// `?` is any hex digit, `*` any run of bytes, `^` and `$` the ends of a buffer, and text in quotes is ASCII.
FilterResult<Expression> parseBytePattern(std::string_view text);

} // namespace tracefin
