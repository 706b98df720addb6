#pragma once

#include "model/base/value.h"
#include "model/filter/expression.h"

#include <memory>

namespace re2 {
class RE2;
}

namespace tracefin {

/// The operator and the literal of a comparison, ready to be applied to values.
class Comparison {
public:
    explicit Comparison(const Expression& expression);

    /// The literal as a number. "1.5ms" counts, as nanoseconds.
    const std::optional<int64_t>& integer() const { return m_integer; }
    bool wantsText() const;

    bool holds(int64_t left, int64_t right, bool isSigned) const
    {
        const bool less =
            isSigned ? left < right : static_cast<uint64_t>(left) < static_cast<uint64_t>(right);
        return m_operator == Expression::Operator::HasBits ? (left & right) != 0
                                                           : holdsGiven(less, left == right);
    }
    bool holds(std::string_view text) const;
    /// Nothing holds of an absent value; of a list, whatever holds of one element.
    bool holdsOf(const Value& value) const;

private:
    bool holdsGiven(bool less, bool equal) const { return m_outcomes >> (less ? 0 : equal ? 1 : 2) & 1; }

    Expression::Operator m_operator;
    /// Bits 0 to 2: whether it holds for less, equal and greater.
    unsigned m_outcomes;
    std::string m_literal;
    std::optional<int64_t> m_integer;
    std::optional<double> m_real;
    std::shared_ptr<const re2::RE2> m_pattern;
};

/// The error for a field that is not among `known`, with the nearest that is.
FilterError unknownField(const Expression& comparison, const std::vector<std::string>& known,
                         std::string_view owner);

} // namespace tracefin
