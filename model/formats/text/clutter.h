#pragma once

// What a line picks up between the kernel and the saved file.

#include "model/formats/text/scan.h"

namespace tracefin::text {

/// Quick enough to ask of a whole buffer.
bool mayHaveEscapes(Text text);
/// Without colour codes and other terminal sequences, and with plain blanks for the no-break spaces of web
/// pages.
std::string withoutEscapes(Text line);

/// Without blanks, line ends, a byte-order mark, the prefix of a console or a log, a line number or a
/// quotation mark.
Text withoutMargins(Text line);

} // namespace tracefin::text
