#pragma once

#include "model/kernel/print_expression.h"

namespace tracefin {

/// What follows "print fmt: " in an event's format file.
struct PrintFormat {
    /// As in C source, with its backslashes.
    std::string text;
    std::vector<PrintExpression> arguments;
};

/// A kernel variable stands for its address, since its value is not recorded.
using AddressOf = std::function<uint64_t(std::string_view)>;

/// Nothing if it is damaged, or uses what cannot be worked out from a payload. The result refers to `fields`.
/// libtraceevent could do this, but on damaged text it divides by zero and frees memory twice.
std::optional<PrintFormat> parsePrintFormat(std::string_view text, const std::vector<Field>& fields,
                                            uint32_t longSize, const AddressOf& addressOf);

/// The size of a C integer type as format files spell it, or 0.
uint32_t sizeOfType(std::string_view type, uint32_t longSize);

} // namespace tracefin
