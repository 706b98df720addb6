#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tracefin::fuzzing {

/// Gives any bytes to one parser, and uses all that comes of them. Returns whether they were accepted.
/// A refusal is no fault; whatever it throws is one.
using Target = bool (*)(std::string_view input);

const std::map<std::string, Target>& targets();

} // namespace tracefin::fuzzing
