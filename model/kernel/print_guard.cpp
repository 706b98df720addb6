#include "model/kernel/print_guard.h"

#include "model/base/text.h"

#include <array>

namespace tracefin {
namespace {

constexpr int kDeepest = 100;
constexpr size_t kLongest = 64 << 10;

/// Arguments: e an expression, f a field's name, s a string, t a table of {value, "name"}.
struct Helper {
    std::string_view name;
    std::string_view arguments;
};
constexpr std::array<Helper, 16> kHelpers{{
    {"__print_flags", "est"},
    {"__print_symbolic", "et"},
    {"__print_hex", "ee"},
    {"__print_hex_str", "ee"},
    {"__print_array", "eee"},
    {"__builtin_expect", "ee"},
    {"__get_str", "f"},
    {"__get_rel_str", "f"},
    {"__get_bitmask", "f"},
    {"__get_rel_bitmask", "f"},
    {"__get_cpumask", "f"},
    {"__get_sockaddr", "f"},
    {"__get_dynamic_array", "f"},
    {"__get_rel_dynamic_array", "f"},
    {"__get_dynamic_array_len", "f"},
    {"__get_rel_dynamic_array_len", "f"},
}};

/// Recognises a print format by recursive descent, copying it as it goes.
class Guard {
public:
    Guard(std::string_view text, const std::vector<Field>& fields, uint32_t longSize)
        : m_rest(trimmed(text)), m_fields(fields), m_longSize(longSize)
    {
    }

    std::optional<std::string> check()
    {
        bool good = strings();
        while (good && accept(","))
            good = expression();
        return good && m_rest.empty() ? std::optional(m_out) : std::nullopt;
    }

private:
    void skip(size_t length) { m_rest = trimmed(m_rest.substr(length)); }
    void copy(size_t length)
    {
        (m_out += m_rest.substr(0, length)) += ' ';
        skip(length);
    }
    bool accept(std::string_view token)
    {
        const bool found = m_rest.starts_with(token);
        if (found)
            copy(token.size());
        return found;
    }
    std::string_view word() const
    {
        return {m_rest.begin(), std::ranges::find_if_not(m_rest, isWordCharacter)};
    }

    bool strings()
    {
        bool any = false;
        for (; m_rest.starts_with('"'); any = true) {
            size_t end = 1;
            while (end < m_rest.size() && m_rest[end] != '"' && m_rest[end] != '\0')
                end += m_rest[end] == '\\' ? 2U : 1U;
            if (end >= m_rest.size() || m_rest[end] != '"')
                return false;
            copy(end + 1);
        }
        return any;
    }

    bool fieldName()
    {
        const std::string_view name = word();
        copy(name.size());
        return std::ranges::count(m_fields, name, &Field::name) > 0;
    }

    bool expression()
    {
        constexpr std::array kOperators{"&&", "||", "<<", ">>", "<=", ">=", "==", "!=", "<",
                                        ">",  "&",  "|",  "^",  "+",  "-",  "*",  "/",  "%"};
        bool good = ++m_depth < kDeepest && operand();
        for (int count = 0; good && !m_rest.starts_with("->") &&
                            std::ranges::any_of(kOperators, [&](const char* each) { return accept(each); });)
            good = ++count < kDeepest && operand();
        if (good && accept("?"))
            good = expression() && accept(":") && expression();
        --m_depth;
        return good;
    }

    bool operand()
    {
        if (accept("!") || accept("~") || accept("-"))
            return !m_rest.starts_with('-') && nested();
        if (m_rest.starts_with('"'))
            return strings();
        if (m_rest.size() > 2 && m_rest[0] == '\'' && m_rest[2] == '\'')
            return respell(3, static_cast<uint8_t>(m_rest[1]));
        if (m_rest.starts_with("(REC)->") || m_rest.starts_with("REC->")) {
            skip(m_rest.find('>') + 1);
            m_out += "REC->";
            return fieldName() && (!accept("[") || (expression() && accept("]")));
        }
        if (const size_t length = castLength(); length > 0) {
            copy(length);
            return nested();
        }
        if (accept("("))
            return expression() && accept(")");
        return named();
    }

    bool nested()
    {
        const bool good = ++m_depth < kDeepest && operand();
        --m_depth;
        return good;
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

    /// A number, a constant's name, sizeof, or a call of a helper.
    bool named()
    {
        const std::string_view name = word();
        if (name == "sizeof") {
            const size_t close = m_rest.find(')');
            const uint32_t size = sizeOfType(trimmed(after(m_rest.substr(0, close), "(")), m_longSize);
            return close != std::string_view::npos && size > 0 && respell(close + 1, size);
        }
        copy(name.size());
        if (name.empty() || name == "REC" || !accept("("))
            return !name.empty() && name != "REC";
        const auto* helper = std::ranges::find(kHelpers, name, &Helper::name);
        if (helper == kHelpers.end())
            return false;
        for (size_t index = 0; index < helper->arguments.size(); ++index) {
            const char kind = helper->arguments[index];
            if ((index > 0 && !accept(",")) || !(kind == 'e'   ? expression()
                                                 : kind == 'f' ? fieldName()
                                                 : kind == 's' ? strings()
                                                               : table()))
                return false;
        }
        return accept(")");
    }

    bool table()
    {
        do {
            const size_t start = m_out.size();
            if (!accept("{") || !expression())
                return false;
            // Entries are evaluated while parsing, by code that knows constants only.
            if (m_out.find_first_of("?/%[\"", start) != std::string::npos ||
                m_out.find("REC->", start) != std::string::npos || !accept(",") || !expression() ||
                !accept("}"))
                return false;
        } while (accept(",") && m_rest.starts_with('{'));
        return true;
    }

    bool respell(size_t length, uint32_t number)
    {
        skip(length);
        m_out += std::to_string(number) + ' ';
        return true;
    }

    std::string_view m_rest;
    const std::vector<Field>& m_fields;
    uint32_t m_longSize;
    std::string m_out;
    int m_depth = 0;
};

} // namespace

std::optional<std::string> safePrintFormat(std::string_view text, const std::vector<Field>& fields,
                                           uint32_t longSize)
{
    return text.size() > kLongest ? std::nullopt : Guard(text, fields, longSize).check();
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
