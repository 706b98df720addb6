#include "model/kernel/print_parser.h"

#include "model/base/text.h"
#include "model/kernel/softirq.h"

#include <array>

namespace tracefin {
namespace {

constexpr int kDeepest = 100;
constexpr size_t kLongest = 64 << 10;

struct Unparsable {};

struct Operator {
    std::string_view symbol;
    int binding;
};
// Longer ones first.
// clang-format off
constexpr std::array<Operator, 18> kOperators{{
    {"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8},
    {"|", 3}, {"^", 4}, {"&", 5}, {"<", 7}, {">", 7}, {"+", 9}, {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}}};
// clang-format on

void require(bool condition)
{
    if (!condition)
        throw Unparsable();
}

/// Older kernels leave some enumerators in their tables unresolved.
int64_t tableValue(const std::string& text)
{
    if (!text.empty() && isDigit(text[0]))
        return static_cast<int64_t>(std::strtoull(text.c_str(), nullptr, 0));
    for (size_t vector = 0; vector < kSoftirqNames.size(); ++vector) {
        if (text == std::string(kSoftirqNames[vector]) + "_SOFTIRQ")
            return static_cast<int64_t>(vector);
    }
    return text == "BLOCK_IOPOLL_SOFTIRQ" ? 5
           : text == "HRTIMER_NORESTART"  ? 0
           : text == "HRTIMER_RESTART"    ? 1
                                          : -1;
}

} // namespace

/// Recursive descent over the part of C that the kernel's formats use.
class PrintExpression::Parser {
public:
    Parser(std::string_view text, const std::vector<Field>& fields, uint32_t longSize,
           const AddressOf& addressOf)
        : m_rest(trimmed(text)), m_fields(fields), m_longSize(longSize), m_addressOf(addressOf)
    {
    }

    PrintFormat format()
    {
        PrintFormat result{strings()};
        while (accept(","))
            result.arguments.push_back(expression());
        require(m_rest.empty());
        return result;
    }

private:
    void skip(size_t length) { m_rest = trimmed(m_rest.substr(length)); }
    bool accept(std::string_view token)
    {
        const bool found = m_rest.starts_with(token);
        skip(found ? token.size() : 0);
        return found;
    }
    void expect(std::string_view token) { require(accept(token)); }
    std::string_view word()
    {
        const std::string_view found(m_rest.begin(), std::ranges::find_if_not(m_rest, isWordCharacter));
        require(!found.empty());
        skip(found.size());
        return found;
    }

    std::string strings()
    {
        std::string all;
        do {
            require(m_rest.starts_with('"'));
            size_t end = 1;
            while (end < m_rest.size() && m_rest[end] != '"')
                end += m_rest[end] == '\\' ? 2U : 1U;
            require(end < m_rest.size());
            all += m_rest.substr(1, end - 1);
            skip(end + 1);
        } while (m_rest.starts_with('"'));
        return all;
    }

    template <typename... Operands>
    static PrintExpression node(Kind kind, Operands... operands)
    {
        PrintExpression result;
        result.m_kind = kind;
        (result.m_operands.push_back(std::move(operands)), ...);
        return result;
    }

    static PrintExpression constant(std::string text)
    {
        PrintExpression result;
        result.m_number = std::strtoull(text.c_str(), nullptr, 0);
        result.m_text = std::move(text);
        return result;
    }

    /// The kernel's macros expand to long constant expressions; work those out once.
    static PrintExpression folded(PrintExpression expression)
    {
        if (std::ranges::any_of(expression.m_operands,
                                [](const PrintExpression& each) { return each.m_kind != Kind::Constant; }))
            return expression;
        PrintExpression result = constant(std::to_string(expression.number({})));
        result.m_type = expression.m_type;
        return result;
    }

    static PrintExpression operation(std::string_view symbol, PrintExpression left, PrintExpression right)
    {
        const bool isShift = symbol == "<<" || symbol == ">>";
        const bool isTest =
            !isShift && (symbol.find_first_of("!=<>") == 0 || symbol == "&&" || symbol == "||");
        const Type type = isTest    ? Type()
                          : isShift ? left.m_type.promoted()
                                    : left.m_type.commonWith(right.m_type);
        PrintExpression result = node(Kind::Operator, std::move(left), std::move(right));
        result.m_number = codeOf(symbol);
        result.m_type = type;
        return folded(std::move(result));
    }

    PrintExpression field(Kind kind)
    {
        const auto found = std::ranges::find(m_fields, word(), &Field::name);
        require(found != m_fields.end());
        PrintExpression result = node(kind);
        result.m_field = &*found;
        if (kind == Kind::Field)
            result.m_type = {found->kind == Field::Kind::Integer ? found->size : found->elementSize,
                             found->isSigned};
        return result;
    }

    PrintExpression expression()
    {
        require(++m_depth < 2 * kDeepest);
        PrintExpression result = binary(0);
        if (accept("?")) {
            PrintExpression chosen = expression();
            expect(":");
            result = node(Kind::Choice, std::move(result), std::move(chosen), expression());
            result.m_type = result.m_operands[1].m_type.commonWith(result.m_operands[2].m_type);
        }
        --m_depth;
        return result;
    }

    /// Takes the operators that bind more tightly than `outer`.
    PrintExpression binary(int outer)
    {
        PrintExpression left = unary();
        for (int count = 0;; require(++count < kDeepest)) {
            const auto* next = std::ranges::find_if(
                kOperators, [&](const Operator& each) { return m_rest.starts_with(each.symbol); });
            if (next == kOperators.end() || next->binding <= outer)
                return left;
            skip(next->symbol.size());
            left = operation(next->symbol, std::move(left), binary(next->binding));
        }
    }

    PrintExpression unary()
    {
        require(++m_depth < 2 * kDeepest);
        PrintExpression result;
        if (const std::string_view symbol = m_rest.substr(0, 1); accept("!") || accept("~") || accept("-")) {
            result = operation(symbol, {}, unary());
        } else if (const size_t length = castLength(); length > 0) {
            result = cast(length);
        } else if (result = primary(); accept("[")) {
            require(result.m_kind == Kind::Field);
            result = node(Kind::Element, std::move(result), expression());
            result.m_type = result.m_operands[0].m_type;
            expect("]");
        }
        --m_depth;
        return result;
    }

    /// The length of "(unsigned long *)" at the start, if an operand follows it.
    size_t castLength() const
    {
        const size_t close = m_rest.find(')');
        if (!m_rest.starts_with('(') || close == std::string_view::npos)
            return 0;
        std::string_view type = trimmed(m_rest.substr(1, close - 1));
        const bool isPointer = type.ends_with('*');
        type.remove_suffix(isPointer ? 1 : 0);
        const std::string_view next = trimmed(m_rest.substr(close + 1));
        if (type.empty() || isDigit(type[0]) || next.empty() ||
            !std::ranges::all_of(type, [](char c) { return isWordCharacter(c) || c == ' '; }))
            return 0;
        const bool negates =
            next[0] == '-' && next.size() > 1 && isDigit(next[1]) && sizeOfType(type, m_longSize) > 0;
        return isWordCharacter(next[0]) || next[0] == '(' || negates ? close + 1 : 0;
    }

    PrintExpression cast(size_t length)
    {
        const std::string_view name = trimmed(m_rest.substr(1, length - 2));
        const uint32_t size = sizeOfType(name, m_longSize);
        skip(length);
        PrintExpression operand = unary();
        // A type that is not known only widens, and a pointer to an array or a string stays that.
        if (size == 0 || name.ends_with('*')) {
            if (operand.m_kind != Kind::Operator && operand.m_kind != Kind::Cast && !operand.m_field)
                operand.m_type.size = 8;
            return operand;
        }
        const bool isUnsigned = name.starts_with('u') || name.starts_with("__u") ||
                                name.find("unsigned") != std::string_view::npos || name == "size_t" ||
                                name == "bool" || name.starts_with("__le") || name.starts_with("__be");
        const bool isEnumerator =
            operand.m_kind == Kind::Constant && (operand.m_text.empty() || !isDigit(operand.m_text[0]));
        if (isEnumerator || (operand.m_field && operand.m_field->pointee))
            return operand;
        PrintExpression result = node(Kind::Cast, std::move(operand));
        result.m_type = {size, !isUnsigned};
        return folded(std::move(result));
    }

    PrintExpression primary()
    {
        if (m_rest.starts_with('"'))
            return constant(strings());
        if (m_rest.size() > 2 && m_rest[0] == '\'' && m_rest[2] == '\'') {
            const auto letter = static_cast<uint8_t>(m_rest[1]);
            skip(3);
            return constant(std::to_string(letter));
        }
        if (accept("(REC)->") || accept("REC->"))
            return field(Kind::Field);
        const std::string_view name = m_rest.starts_with('(') ? "" : word();
        if (!accept("("))
            return named(name);
        PrintExpression result = name.empty() ? expression() : call(name);
        expect(")");
        return result;
    }

    Type typeOfLiteral(std::string_view text, uint64_t value) const
    {
        const auto longs = std::ranges::count(text, 'l') + std::ranges::count(text, 'L');
        const bool isHex = text.starts_with("0x");
        const bool isWide =
            longs > 1 || (longs == 1 && m_longSize == 8) ||
            value > (isHex || text.find_first_of("uU") != std::string_view::npos ? UINT32_MAX
                                                                                 : uint32_t{INT32_MAX});
        return {isWide ? 8U : 4U, text.find_first_of("uU") == std::string_view::npos &&
                                      value <= (isWide ? uint64_t{INT64_MAX} : INT32_MAX)};
    }

    /// A number, or the name of a constant or a variable. Variables are lower-case words.
    PrintExpression named(std::string_view name) const
    {
        PrintExpression result = constant(std::string(name));
        if (name.size() > 5 &&
            name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string_view::npos &&
            (name == "jiffies" || name.find('_') != std::string_view::npos))
            result.m_number = m_addressOf(name);
        result.m_type = typeOfLiteral(isDigit(name[0]) ? name : "", result.m_number);
        return result;
    }

    PrintExpression call(std::string_view name)
    {
        if (name == "sizeof") {
            const std::string_view type = m_rest.substr(0, m_rest.find(')'));
            skip(type.size());
            require(sizeOfType(type, m_longSize) > 0);
            return constant(std::to_string(sizeOfType(type, m_longSize)));
        }
        if (name.starts_with("__get_"))
            return getter(name.substr(name.starts_with("__get_rel_") ? 10 : 6));

        PrintExpression result = node(Kind::Hex, expression());
        expect(",");
        if (name == "__builtin_expect") {
            expression();
            return std::move(result.m_operands[0]);
        }
        if (name == "__print_flags") {
            result.m_kind = Kind::Flags;
            result.m_text = strings();
            expect(",");
            result.m_names = table();
        } else if (name == "__print_symbolic") {
            result.m_kind = Kind::Symbolic;
            result.m_names = table(true);
        } else if (name == "__print_array") {
            result.m_kind = Kind::Array;
            result.m_operands.push_back(expression());
            expect(",");
            result.m_operands.push_back(expression());
        } else {
            require(name == "__print_hex" || name == "__print_hex_str");
            result.m_text = name == "__print_hex" ? " " : "";
            result.m_operands.push_back(expression());
        }
        return result;
    }

    PrintExpression getter(std::string_view what)
    {
        if (what == "str" || what == "dynamic_array" || what == "sockaddr")
            return field(Kind::Field);
        if (what == "dynamic_array_len")
            return field(Kind::Length);
        require(what == "bitmask" || what == "cpumask");
        return field(what == "bitmask" ? Kind::Bitmask : Kind::CpuList);
    }

    /// {value, "name"}, ... An enumerator that is not known has the value -1, which a signed field may have
    /// too.
    std::vector<Name> table(bool dropsUnknown = false)
    {
        std::vector<Name> names;
        do {
            expect("{");
            const PrintExpression value = expression();
            expect(",");
            PrintExpression name = expression();
            expect("}");
            require(value.m_kind == Kind::Constant && name.m_kind == Kind::Constant);
            const int64_t number = tableValue(value.m_text);
            if (!dropsUnknown || number != -1 || (isDigit(value.m_text.c_str()[0]) && name.m_text != "0"))
                names.push_back({number, std::move(name.m_text)});
        } while (accept(",") && m_rest.starts_with('{'));
        return names;
    }

    std::string_view m_rest;
    const std::vector<Field>& m_fields;
    uint32_t m_longSize;
    const AddressOf& m_addressOf;
    /// A pair of brackets counts twice.
    int m_depth = 0;
};

std::optional<PrintFormat> parsePrintFormat(std::string_view text, const std::vector<Field>& fields,
                                            uint32_t longSize, const AddressOf& addressOf)
{
    try {
        require(text.size() <= kLongest);
        return PrintExpression::Parser(text, fields, longSize, addressOf).format();
    } catch (const Unparsable&) {
        return std::nullopt;
    }
}

uint32_t sizeOfType(std::string_view type, uint32_t longSize)
{
    const auto has = [&](std::string_view part) { return type.find(part) != std::string_view::npos; };
    if (has("REC") || has("struct "))
        return has("*") ? longSize : 0;
    if (has("*") || has("size_t"))
        return longSize;
    if (has("64") || has("long long"))
        return 8;
    if (has("16") || has("short"))
        return 2;
    if (has("8") || has("char") || has("bool"))
        return 1;
    if (has("long"))
        return longSize;
    return has("32") || has("int") || has("unsigned") || has("pid_t") ? 4 : 0;
}

} // namespace tracefin
