#pragma once

#include "model/store/field.h"

namespace tracefin {

/// Checks the text after "print fmt: " against the part of C that libtraceevent parses safely, and respells
/// what its older versions lack (character literals, sizeof). Those versions free memory twice when a parse
/// fails midway, so nothing that could fail is shown to them. Returns nothing if the format is outside that
/// part.
std::optional<std::string> safePrintFormat(std::string_view text, const std::vector<Field>& fields,
                                           uint32_t longSize);

/// The size of a C integer type as format files spell it, or 0.
uint32_t sizeOfType(std::string_view type, uint32_t longSize);

} // namespace tracefin
