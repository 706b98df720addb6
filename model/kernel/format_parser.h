#pragma once

#include "model/kernel/ring_buffer.h"
#include "model/store/field.h"

namespace tracefin {

/// The fields in an event's `format` file, without the common ones. Thread-safe.
/// This is the only use of libtraceevent, which is shown well-formed lines only, and never a print format.
std::vector<Field> parseFields(std::string_view format, const PageLayout& layout);

} // namespace tracefin
