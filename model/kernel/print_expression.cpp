#include "model/kernel/print_expression.h"

#include <fmt/core.h>

namespace tracefin {

uint64_t PrintExpression::Type::convert(uint64_t number) const
{
    const uint32_t unused = 64 - 8 * std::clamp(size, 1U, 8U);
    return isSigned ? static_cast<uint64_t>(static_cast<int64_t>(number << unused) >> unused)
                    : number << unused >> unused;
}

PrintExpression::Type PrintExpression::Type::commonWith(Type other) const
{
    const Type left = promoted();
    const Type right = other.promoted();
    return left.size == right.size  ? Type{left.size, left.isSigned && right.isSigned}
           : left.size > right.size ? left
                                    : right;
}

uint64_t PrintExpression::number(const Event& event) const
{
    switch (m_kind) {
    case Kind::Constant:
        return m_number;
    case Kind::Field:
        return m_field->kind != Field::Kind::Integer ? 0 : static_cast<uint64_t>(m_field->integer(event));
    case Kind::Length:
        return m_field->bytes(event).size();
    case Kind::Element: {
        const Field& array = *m_operands[0].m_field;
        const Bytes all = array.bytes(event);
        const uint64_t index = m_operands[1].number(event);
        if (index >= all.size() / array.elementSize)
            return 0;
        return static_cast<uint64_t>(
            loadSized(&all[index * array.elementSize], array.elementSize, array.isSigned, array.bigEndian));
    }
    case Kind::Cast:
        return m_type.convert(m_operands[0].number(event));
    case Kind::Operator:
        return m_type.convert(calculate(event));
    case Kind::Choice:
        return m_operands[m_operands[0].number(event) ? 1 : 2].number(event);
    default:
        return 0;
    }
}

uint64_t PrintExpression::calculate(const Event& event) const
{
    const bool isShift = m_number == codeOf("<<") || m_number == codeOf(">>");
    const Type type = isShift ? m_type : m_operands[0].m_type.commonWith(m_operands[1].m_type);
    const uint64_t left = type.convert(m_operands[0].number(event));
    const uint64_t right = type.convert(m_operands[1].number(event));
    // Wide enough for either kind of number, and for the lowest divided by -1.
    __extension__ using Wide = __int128;
    const Wide one = type.isSigned ? Wide{static_cast<int64_t>(left)} : Wide{left};
    const Wide other = type.isSigned ? Wide{static_cast<int64_t>(right)} : Wide{right};
    // clang-format off
    switch (m_number) {
    case codeOf("!"):  return !right;
    case codeOf("~"):  return ~right;
    case codeOf("||"): return left || right;
    case codeOf("&&"): return left && right;
    case codeOf("|"):  return left | right;
    case codeOf("&"):  return left & right;
    case codeOf("^"):  return left ^ right;
    case codeOf("=="): return left == right;
    case codeOf("!="): return left != right;
    case codeOf("<"):  return one < other;
    case codeOf("<="): return one <= other;
    case codeOf(">"):  return one > other;
    case codeOf(">="): return one >= other;
    case codeOf("<<"): return left << (right & 63);
    case codeOf(">>"): return static_cast<uint64_t>(one >> (right & 63));
    case codeOf("+"):  return left + right;
    case codeOf("-"):  return left - right;
    case codeOf("*"):  return left * right;
    case codeOf("/"):  return right ? static_cast<uint64_t>(one / other) : 0;
    case codeOf("%"):  return right ? static_cast<uint64_t>(one % other) : 0;
    default:           return 0;
    }
    // clang-format on
}

Bytes PrintExpression::bytes(const Event& event) const
{
    return m_field ? m_field->bytes(event) : Bytes();
}

void PrintExpression::appendText(const Event& event, std::string& out) const
{
    switch (m_kind) {
    case Kind::Constant:
        out += m_text;
        break;
    case Kind::Field:
        if (const std::string_view text = m_field->text(event);
            !text.empty() || m_field->kind != Field::Kind::Integer)
            out += text;
        else
            out += fmt::format("{:x}", number(event));
        break;
    case Kind::Choice:
        return m_operands[m_operands[0].number(event) ? 1 : 2].appendText(event, out);
    case Kind::Flags:
        return appendFlags(m_operands[0].number(event), out);
    case Kind::Symbolic: {
        const uint64_t value = m_operands[0].number(event);
        if (const auto found = std::ranges::find(m_names, static_cast<int64_t>(value), &Name::value);
            found != m_names.end())
            out += found->text;
        else
            out += fmt::format("{:#x}", value);
        break;
    }
    case Kind::Hex: {
        const Bytes all = m_operands[0].bytes(event);
        return appendHex(out, all.first(std::min<uint64_t>(all.size(), m_operands[1].number(event))), m_text);
    }
    case Kind::Array:
        return appendArray(event, out);
    case Kind::Bitmask:
        return appendBitmask(event, out);
    case Kind::CpuList:
        return appendCpuList(event, out);
    default:
        break;
    }
}

void PrintExpression::appendFlags(uint64_t bits, std::string& out) const
{
    const size_t start = out.size();
    for (const auto& [value, text] : m_names) {
        const auto mask = static_cast<uint64_t>(value);
        if (bits == 0 && value < 0 && out.size() == start) {
            out += text;
        } else if (value > 0 && (bits & mask) == mask) {
            (out += out.size() > start ? m_text : "") += text;
            bits &= ~mask;
        }
    }
    if (bits != 0)
        out += fmt::format("{}{:#x}", out.size() > start ? m_text : "", bits);
}

void PrintExpression::appendArray(const Event& event, std::string& out) const
{
    const Bytes all = m_operands[0].bytes(event);
    const auto size = static_cast<uint32_t>(std::clamp<uint64_t>(m_operands[2].number(event), 1, 8));
    const uint64_t count = std::min<uint64_t>(m_operands[1].number(event), all.size() / size);
    out += '{';
    for (size_t index = 0; index < count; ++index) {
        const int64_t element = loadSized(&all[index * size], size, false, m_operands[0].m_field->bigEndian);
        out += fmt::format("{}{:#x}", index ? "," : "", static_cast<uint64_t>(element));
    }
    out += '}';
}

void PrintExpression::appendBitmask(const Event& event, std::string& out) const
{
    const Bytes all = bytes(event);
    for (size_t index = 0; index < all.size(); ++index) {
        out += index > 0 && (all.size() - index) % 4 == 0 ? "," : "";
        appendHex(out, all.subspan(m_field->bigEndian ? index : all.size() - 1 - index, 1), "");
    }
}

void PrintExpression::appendCpuList(const Event& event, std::string& out) const
{
    const Bytes all = bytes(event);
    const auto isSet = [&](size_t cpu) {
        return cpu / 8 < all.size() &&
               all[m_field->bigEndian ? all.size() - 1 - cpu / 8 : cpu / 8] >> cpu % 8 & 1;
    };
    appendBitList(out, 8 * all.size(), isSet);
}

void appendBitList(std::string& out, size_t count, const std::function<bool(size_t)>& isSet)
{
    const size_t start = out.size();
    for (size_t bit = 0; bit < count; ++bit) {
        if (!isSet(bit))
            continue;
        if (bit == 0 || !isSet(bit - 1))
            out += (out.size() > start ? "," : "") + std::to_string(bit);
        else if (!isSet(bit + 1))
            out += '-' + std::to_string(bit);
    }
}

void appendHex(std::string& out, Bytes bytes, std::string_view separator)
{
    constexpr std::string_view kDigits = "0123456789abcdef";
    for (const uint8_t& byte : bytes) {
        if (&byte != bytes.data())
            out += separator;
        out += kDigits[byte / 16U];
        out += kDigits[byte % 16U];
    }
}

} // namespace tracefin
