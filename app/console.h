#pragma once

#include <string_view>

namespace tracefin {

/// Thrown when standard output is a pipe that has been closed, as by `| head`.
struct ReaderLeft {};

/// To standard output, unbuffered. Throws Failure if that cannot be written.
void print(std::string_view text);
/// One line on standard error.
void complain(std::string_view message);
void warn(std::string_view path, std::string_view message);

} // namespace tracefin
