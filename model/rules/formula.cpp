#include "model/rules/formula.h"

#include "model/base/text.h"
#include "model/kernel/printed_message.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace tracefin::rules {
namespace {

using Part = Formula::Kind;

/// As in C, the loosest first.
constexpr std::array<std::string_view, 6> kLevels{"|", "^", "&", "<< >>", "+ -", "* / %"};

struct Signature {
    std::string_view name;
    size_t least;
    size_t most;
};
constexpr std::array<Signature, 6> kFunctions{
    {{"signed", 1, 2}, {"le", 1, 1}, {"hex", 1, 1}, {"abs", 1, 1}, {"min", 2, 2}, {"max", 2, 2}}};

/// The bits that a formula's value has by its own shape; 0 if that does not say.
size_t widthOf(const Formula& formula)
{
    if (formula.kind == Part::Element || formula.kind == Part::Range)
        return 8 * (formula.last - formula.first + 1);
    return formula.kind == Part::Function && formula.name == "le" ? widthOf(formula.operands[0]) : 0;
}

class FormulaParser {
public:
    explicit FormulaParser(std::string_view text) : m_text(text), m_rest(text) {}

    Formula whole()
    {
        // This bounds the depth of recursion too.
        constexpr size_t kLongest = 500;
        if (m_text.size() > kLongest)
            fail(fmt::format("it is longer than {} characters", kLongest));
        Formula formula = binary(0);
        if (!trimmed(m_rest).empty())
            fail("an operator should be here");
        return formula;
    }

private:
    [[noreturn]] void fail(std::string_view reason) const
    {
        throw Failure(fmt::format("at character {}: {}", m_text.size() - m_rest.size() + 1, reason));
    }

    bool accept(std::string_view token)
    {
        m_rest.remove_prefix(std::min(m_rest.find_first_not_of(" \t\r\n"), m_rest.size()));
        const bool found = m_rest.starts_with(token);
        m_rest.remove_prefix(found ? token.size() : 0);
        return found;
    }

    void expect(std::string_view token)
    {
        if (!accept(token))
            fail(fmt::format("a {} should be here", token));
    }

    std::string_view word()
    {
        accept("");
        size_t end = 0;
        while (end < m_rest.size() && (isWordCharacter(m_rest[end]) ||
                                       (m_rest[end] == '.' && !m_rest.substr(end).starts_with(".."))))
            ++end;
        return std::exchange(m_rest, m_rest.substr(end)).substr(0, end);
    }

    Formula binary(size_t level)
    {
        if (level == kLevels.size())
            return unary();
        Formula left = binary(level + 1);
        for (std::string_view rest = kLevels[level]; !rest.empty();) {
            if (const std::string_view symbol = takeUntil(rest, ' '); accept(symbol)) {
                Formula joined{Part::Operator, std::string(symbol)};
                joined.operands.push_back(std::move(left));
                joined.operands.push_back(binary(level + 1));
                left = std::move(joined);
                rest = kLevels[level];
            }
        }
        return left;
    }

    Formula unary()
    {
        if (const bool negates = accept("-"); negates || accept("~"))
            return {.kind = Part::Operator,
                    .name = negates ? "-" : "^",
                    .operands = {{.number = int64_t{negates ? 0 : -1}}, unary()}};
        if (accept("(")) {
            Formula inner = binary(0);
            expect(")");
            return inner;
        }
        const std::string name(word());
        if (name.empty())
            fail("a field or a number should be here");
        if (!isDigit(name[0]))
            return accept("(") ? call(name) : accept("[") ? slice(name) : Formula{Part::Field, name};
        const Value number = numberInWord(name);
        if (!numberIn(number))
            fail(name + " is no number");
        return {.number = number};
    }

    size_t index()
    {
        const auto number = parseInteger(word());
        if (!number || *number < 0)
            fail("the number of a byte should be here, counted from 0");
        return static_cast<size_t>(*number);
    }

    Formula slice(const std::string& name)
    {
        Formula formula{.kind = Part::Element, .name = name, .first = index()};
        formula.kind = accept("..") ? Part::Range : Part::Element;
        formula.last = formula.kind == Part::Range ? index() : formula.first;
        if (formula.last < formula.first || formula.last - formula.first >= 8)
            fail("a range has 1 to 8 bytes, the first before the last; le(…) turns them round");
        expect("]");
        return formula;
    }

    Formula call(const std::string& name)
    {
        const auto* signature = std::ranges::find(kFunctions, name, &Signature::name);
        if (signature == kFunctions.end())
            fail(name + " is none of the functions signed, le, hex, abs, min and max");
        Formula formula{Part::Function, name};
        do
            formula.operands.push_back(binary(0));
        while (accept(","));
        expect(")");
        if (formula.operands.size() < signature->least || formula.operands.size() > signature->most)
            fail(
                fmt::format("{} takes {}", name, counted(static_cast<int64_t>(signature->most), "argument")));
        const auto width = static_cast<int64_t>(widthOf(formula.operands[0]));
        if (name == "le" && width == 0)
            fail("le takes a range of bytes, as in le(buf[0..1])");
        if (name == "signed" && formula.operands.size() == 1 && width == 0)
            fail("signed needs the number of bits, as in signed(val, 12)");
        if (formula.operands.size() == 1)
            formula.operands.push_back({.number = width});
        return formula;
    }

    std::string_view m_text;
    std::string_view m_rest;
};

std::optional<uint64_t> bitsOf(const Value& value)
{
    if (const auto* number = std::get_if<int64_t>(&value))
        return static_cast<uint64_t>(*number);
    const auto* number = std::get_if<uint64_t>(&value);
    return number ? std::optional(*number) : std::nullopt;
}

Value bitwise(char symbol, const Value& leftValue, uint64_t left, uint64_t right)
{
    const auto* signedLeft = std::get_if<int64_t>(&leftValue);
    switch (symbol) {
    case '<':
        return right < 64 ? Value(static_cast<int64_t>(left << right)) : Value();
    case '>':
        return right >= 64  ? Value()
               : signedLeft ? Value(*signedLeft >> right)
                            : unsignedValue(left >> right);
    default:
        return static_cast<int64_t>(symbol == '&'   ? left & right
                                    : symbol == '|' ? left | right
                                                    : left ^ right);
    }
}

Value operate(char symbol, const Value& left, const Value& right)
{
    // Text stays text, so that a counter can say what it has skipped.
    if (std::holds_alternative<std::string>(left) || std::holds_alternative<std::string>(right))
        return std::holds_alternative<std::string>(left) ? left : right;
    const auto leftBits = bitsOf(left);
    const auto rightBits = bitsOf(right);
    if (std::string_view("&|^<>").find(symbol) != std::string_view::npos)
        return leftBits && rightBits ? bitwise(symbol, left, *leftBits, *rightBits) : Value();
    const auto one = numberIn(left);
    const auto two = numberIn(right);
    if (!one || !two)
        return {};
    const long double result = symbol == '+'   ? *one + *two
                               : symbol == '-' ? *one - *two
                               : symbol == '*' ? *one * *two
                               : symbol == '/' ? *one / *two
                                               : std::fmod(*one, *two);
    if (!std::isfinite(static_cast<double>(result)))
        return {};
    return result == std::floor(result) && std::abs(result) < 0x1p63L ? Value(static_cast<int64_t>(result))
                                                                      : Value(static_cast<double>(result));
}

Value callFunction(const std::string& name, const Value& first, const Value& second)
{
    if (name == "hex") {
        const auto number = hexInWord(toText(first));
        return number ? unsignedValue(*number) : first;
    }
    if (!numberIn(first) || !numberIn(second))
        return numberIn(first) ? second : first;
    if (name == "abs")
        return *numberIn(first) < 0 ? operate('-', int64_t{0}, first) : first;
    if (name == "min" || name == "max")
        return isLess(first, second) == (name == "min") ? first : second;
    const auto bits = bitsOf(first);
    const uint64_t unused = 64 - bitsOf(second).value_or(0);
    if (!bits || unused >= 64)
        return {};
    return name == "le" ? unsignedValue(__builtin_bswap64(*bits) >> unused)
                        : Value(static_cast<int64_t>(*bits << unused) >> unused);
}

/// A message may hold a buffer in hex, as %*ph prints it.
std::vector<int64_t> elementsOf(const Value& value)
{
    if (const auto* list = std::get_if<NumberList>(&value))
        return list->numbers;
    std::string digits = std::holds_alternative<std::string>(value) ? std::get<std::string>(value) : "";
    std::erase_if(digits, [](char c) { return c == ' ' || c == '-' || c == ':'; });
    std::vector<int64_t> bytes;
    for (size_t at = 0; at < digits.size(); at += 2) {
        const auto byte = hexInWord(std::string_view(digits).substr(at, 2));
        if (!byte || digits.size() % 2 != 0)
            return {};
        bytes.push_back(static_cast<int64_t>(*byte));
    }
    return bytes;
}

Value sliceOf(const Value& value, const Formula& formula)
{
    const std::vector<int64_t> elements = elementsOf(value);
    if (formula.last >= elements.size())
        return {};
    if (formula.kind == Part::Element)
        return elements[formula.first];
    uint64_t number = 0;
    for (size_t index = formula.first; index <= formula.last; ++index)
        number = number << 8 | static_cast<uint8_t>(elements[index]);
    return unsignedValue(number);
}

} // namespace

Result<Formula> parseFormula(std::string_view text)
{
    try {
        return FormulaParser(text).whole();
    } catch (const Failure& failure) {
        return tl::unexpected(fmt::format("in \"{}\", {}", text, failure.what()));
    }
}

Reader bindFormula(const Formula& formula, const ReaderSource& find)
{
    if (formula.kind == Part::Number)
        return [number = formula.number](const Event&) { return number; };
    if (formula.kind == Part::Field)
        return find(formula.name, false);
    if (formula.kind == Part::Element || formula.kind == Part::Range)
        return [formula, all = find(formula.name, true)](const Event& event) {
            return sliceOf(all(event), formula);
        };
    const Formula& first = formula.operands[0];
    const bool readsWord = formula.name == "hex" && first.kind == Part::Field;
    return [isOperator = formula.kind == Part::Operator, name = formula.name,
            left = readsWord ? find(first.name, true) : bindFormula(first, find),
            right = bindFormula(formula.operands[1], find)](const Event& event) {
        return isOperator ? operate(name[0], left(event), right(event))
                          : callFunction(name, left(event), right(event));
    };
}

} // namespace tracefin::rules
