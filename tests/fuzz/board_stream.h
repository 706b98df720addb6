#pragma once

#include <string>

namespace tracefin::fuzzing {

/// Gives the recorder what a board would send it over ssh, to write to `path`. Returns whether it was whole.
bool receiveFromBoard(std::string_view content, const std::string& path);

} // namespace tracefin::fuzzing
