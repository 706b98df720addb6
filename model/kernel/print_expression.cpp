#include "model/kernel/print_expression.h"

#include <fmt/core.h>

namespace tracefin {

uint64_t PrintExpression::number(const Event& event) const
{
    switch (m_kind) {
    case Kind::Constant:
        return m_number;
    case Kind::Field:
        return m_field->kind != Field::Kind::Integer ? 0
                                                     : static_cast<uint64_t>(m_field->integer(event)) &
                                                           ~uint64_t{0} >> (64 - 8 * m_field->size);
    case Kind::Length:
        return m_field->bytes(event).size();
    case Kind::Element: {
        const Field& array = *m_operands[0].m_field;
        const Bytes all = array.bytes(event);
        const uint64_t index = m_operands[1].number(event);
        if (index >= all.size() / array.elementSize)
            return 0;
        return static_cast<uint64_t>(
            loadSized(&all[index * array.elementSize], array.elementSize, false, array.bigEndian));
    }
    case Kind::Mask:
        return m_operands[0].number(event) & m_number;
    case Kind::Operator:
        return calculate(event);
    case Kind::Choice:
        return m_operands[m_operands[0].number(event) ? 1 : 2].number(event);
    default:
        return 0;
    }
}

uint64_t PrintExpression::calculate(const Event& event) const
{
    const uint64_t left = m_operands[0].number(event);
    const uint64_t right = m_operands[1].number(event);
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
    case codeOf("<"):  return left < right;
    case codeOf("<="): return left <= right;
    case codeOf(">"):  return left > right;
    case codeOf(">="): return left >= right;
    case codeOf("<<"): return left << (right & 63);
    case codeOf(">>"): return left >> (right & 63);
    case codeOf("+"):  return left + right;
    case codeOf("-"):  return left - right;
    case codeOf("*"):  return left * right;
    case codeOf("/"):  return right ? left / right : 0;
    case codeOf("%"):  return right ? left % right : 0;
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
    const size_t start = out.size();
    for (size_t cpu = 0; cpu < 8 * all.size(); ++cpu) {
        if (!isSet(cpu))
            continue;
        if (cpu == 0 || !isSet(cpu - 1))
            out += (out.size() > start ? "," : "") + std::to_string(cpu);
        else if (!isSet(cpu + 1))
            out += '-' + std::to_string(cpu);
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
