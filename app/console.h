#pragma once

#include "model/base/file.h"

namespace tracefin {

/// To standard output, unbuffered. Throws Failure if that cannot be written, or ReaderLeft.
void print(std::string_view text);
/// A small file that the command line names. It may be a pipe. Throws Failure.
std::string textOfFile(const std::string& path);
/// One line on standard error.
void complain(std::string_view message);
void warn(std::string_view path, std::string_view message);

} // namespace tracefin
