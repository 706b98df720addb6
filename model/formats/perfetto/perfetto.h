#pragma once

#include "model/formats/format.h"

namespace tracefin {

/// Opens Perfetto's protobuf. It is parsed on every core, in pieces of about `pieceSize` bytes; what an
/// undamaged file gives does not depend on that size.
std::shared_ptr<Recording> openPerfetto(const Input& input, Progress& progress, size_t pieceSize = 2 << 20);

} // namespace tracefin
