#pragma once

#include <string>

namespace tracefin::chrome {

bool isJsonNumber(std::string_view text);

/// Puts right what programs get wrong that write JSON with printf: bytes that are not UTF-8, control
/// characters and unknown escapes in strings, stray commas, and bare words such as NaN or 0x10, which become
/// strings.
std::string mended(std::string_view json);

} // namespace tracefin::chrome
