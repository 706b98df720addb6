#pragma once

#include "model/base/bytes.h"

#include <string>

namespace tracefin {

/// The kernel's %pM, %pI and %pU, with their variants: MAC and IP addresses, socket addresses and UUIDs.
/// `style` is what follows the "%p", and `bytes` is what the pointer points to.
void appendAddress(std::string& out, std::string_view style, Bytes bytes, bool bigEndian);

} // namespace tracefin
