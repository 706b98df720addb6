#pragma once

#include "model/formats/format.h"

namespace tracefin::text {

/// Whether it starts like compressed atrace or a web page.
bool isWrapped(std::string_view head);

/// The plain lines of such a file, in a temporary one, with their line numbers kept. Others come back as they
/// are.
Input unwrap(Input input, std::vector<std::string>& warnings, Progress& progress);

} // namespace tracefin::text
