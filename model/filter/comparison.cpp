#include "model/filter/comparison.h"

#include "model/base/text.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>
#include <charconv>

namespace tracefin {

using Operator = Expression::Operator;

Comparison::Comparison(const Expression& expression)
    : m_operator(expression.op),
      m_outcomes(std::array{0b010U, 0b101U, 0b001U, 0b011U, 0b100U, 0b110U, 0U, 0U, 0U}[slot(expression.op)]),
      m_literal(expression.literal),
      m_integer(parseInteger(m_literal))
{
    if (const auto duration = parseDuration(m_literal); duration && m_literal.ends_with('s'))
        m_integer = nanos(*duration);
    double real = 0;
    const char* const end = m_literal.data() + m_literal.size();
    if (!m_integer && m_literal.find('.') != std::string::npos &&
        std::from_chars(m_literal.data(), end, real).ptr == end)
        m_real = real;
    if (m_operator == Operator::Regex)
        m_pattern = std::make_shared<RE2>(m_literal, RE2::Quiet);
}

bool Comparison::wantsText() const
{
    return m_operator == Operator::Glob || m_operator == Operator::Regex || (!m_integer && !m_real);
}

bool Comparison::holds(std::string_view text) const
{
    if (m_operator == Operator::Glob)
        return matchesGlob(m_literal, text);
    if (m_operator == Operator::Regex)
        return RE2::PartialMatch({text.data(), text.size()}, *m_pattern);
    return holdsGiven(text < m_literal, text == m_literal);
}

bool Comparison::holdsOf(const Value& value) const
{
    if (std::holds_alternative<std::monostate>(value))
        return false;
    if (wantsText() || std::holds_alternative<std::string>(value))
        return holds(toText(value));
    if (const auto* list = std::get_if<NumberList>(&value))
        return m_integer && std::ranges::any_of(list->numbers, [&](int64_t each) {
                   return holds(each, *m_integer, list->isSigned);
               });
    if (const auto* number = std::get_if<int64_t>(&value); number && m_integer)
        return holds(*number, *m_integer, true);
    if (const auto* number = std::get_if<uint64_t>(&value); number && m_integer)
        return holds(static_cast<int64_t>(*number), *m_integer, false);
    const auto left = numberIn(value);
    const long double right = m_integer ? static_cast<long double>(*m_integer) : *m_real;
    return left && holdsGiven(*left < right, *left == right);
}

FilterError unknownField(const Expression& comparison, const std::vector<std::string>& known,
                         std::string_view owner)
{
    const auto nearest = nearestWord(comparison.field, known);
    return {fmt::format("{} \"{}\".{}", owner, comparison.field,
                        nearest ? " Did you mean \"" + *nearest + "\"?" : ""),
            comparison.position, comparison.field.size(), nearest.value_or("")};
}

} // namespace tracefin
