#pragma once

#include "model/formats/format.h"

namespace tracefin {

/// Opens Chrome's JSON. It is parsed on every core, in pieces of about `pieceSize` bytes.
std::shared_ptr<Recording> openChrome(const Input& input, Progress& progress, size_t pieceSize = 1 << 20);

} // namespace tracefin
