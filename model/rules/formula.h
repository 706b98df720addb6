#pragma once

// Arithmetic on an event's fields and bytes, such as `signed(rx_buf[3..5]) / 256`. docs/rules.md has the
// language. Whole numbers stay exact in 64 bits; whatever has no result, such as a byte past the end, is
// absent.

#include "model/base/failure.h"
#include "model/store/field.h"

namespace tracefin::rules {

struct Formula {
    enum class Kind : uint8_t { Number, Field, Element, Range, Operator, Function };

    Kind kind = Kind::Number;
    /// Of the field, the operator or the function.
    std::string name;
    Value number;
    /// For an element or a range, both inclusive.
    size_t first = 0;
    size_t last = 0;
    std::vector<Formula> operands;
};

Result<Formula> parseFormula(std::string_view text);

using Reader = std::function<Value(const Event&)>;
/// Gives the reader of a name, or throws. With `keepsWords`, text that looks like a number is to stay text.
using ReaderSource = std::function<Reader(const std::string& name, bool keepsWords)>;
Reader bindFormula(const Formula& formula, const ReaderSource& find);

} // namespace tracefin::rules
