#pragma once

#include "model/formats/format.h"
#include "model/formats/text/text_recording.h"

namespace tracefin {

/// Opens a trace in any text form. It is parsed on every core, in pieces of about `pieceSize` bytes; the
/// result does not depend on that size. Throws Failure if no line is an event.
std::shared_ptr<TextRecording> openText(const Input& input, Progress& progress, uint64_t pieceSize = 4 << 20);

} // namespace tracefin
