#pragma once

#include "model/formats/text/dialect.h"

namespace tracefin::text {

/// Puts together the lines that a terminal or a mail program has wrapped, in a temporary file that keeps
/// their line numbers. Null if there are none.
std::shared_ptr<File> rejoined(const File& file, const Dialect& dialect, std::vector<std::string>& warnings,
                               Progress& progress);

} // namespace tracefin::text
