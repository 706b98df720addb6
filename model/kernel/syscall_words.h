#pragma once

// Puts the numbers in system calls into the names that a program's source has for them.

#include "model/store/recording.h"

namespace tracefin {

/// Empty if the recording does not say which machine made it.
std::string_view syscallName(const Recording& recording, int64_t number);
/// "O_WRONLY|O_CREAT", or "-2 ENOENT" for a result. Empty if the event is no system call, or nothing is known
/// of the field.
std::string syscallFieldInWords(const Recording& recording, const Event& event, const Field& field);
/// "openat(dfd: AT_FDCWD, …)" or "openat = -2 ENOENT". Empty if the event is no system call, or its reader
/// has worded it already.
std::string syscallInWords(const Recording& recording, const Event& event);

} // namespace tracefin
