#include "model/formats/uftrace/values.h"

#include "model/base/text.h"
#include "model/formats/uftrace/info.h"
#include "model/formats/uftrace/short_name.h"

#include <fmt/format.h>

#include <cmath>

namespace tracefin::uftrace {
namespace {

constexpr size_t padded(size_t size)
{
    return (size + 3) & ~size_t{3};
}

/// Blanks stay as they are; what could break a line or drive a terminal does not.
void printEscaped(std::string_view text, std::string& out)
{
    const auto isAscii = [](char c) { return c >= 0 && c < 0x7f; };
    const bool isUtf8 = std::ranges::all_of(text, isAscii) || validUtf8(text) == text;
    for (const char c : text) {
        const auto byte = static_cast<uint8_t>(c);
        if (c == '\0' || c == '\b' || c == '\n')
            out += c == '\0' ? "\\0" : c == '\b' ? "\\b" : "\\n";
        else if ((byte < ' ' && c != '\t' && c != '\v') || byte == 0x7f || (byte > 0x7f && !isUtf8))
            fmt::format_to(std::back_inserter(out), "\\x{:02x}", byte);
        else
            out += c;
    }
}

void printString(const ValueSpec& spec, std::string_view text, std::string& out)
{
    if (text == "\xff\xff\xff\xff") {
        out += "NULL";
        return;
    }
    out += '"';
    printEscaped(text.substr(0, text.find('\0')), out);
    out += spec.format == 'S' ? "\"s" : "\"";
}

void printHex(uint64_t number, std::string& out)
{
    fmt::format_to(std::back_inserter(out), "{}{:x}", number == 0 ? "" : "0x", number);
}

long double fromX87(const uint8_t* bytes)
{
    constexpr int kBias = 16383 + 63;
    const auto top = load<uint16_t>(bytes + 8);
    const long double size =
        std::ldexp(static_cast<long double>(load<uint64_t>(bytes)), (top & 0x7fff) - kBias);
    return top & 0x8000 ? -size : size;
}

} // namespace

ValueReader::ValueReader(const Info& info) : m_bigEndian(info.bigEndian), m_longSize(info.longSize)
{
    if (info.has(Info::Arguments) || info.has(Info::Results))
        m_wellKnownEnums.add(info["enumauto:"]);
}

size_t ValueReader::sizeOf(const ValueSpec& spec, Bytes bytes) const
{
    if (!spec.isText())
        return spec.size;
    return bytes.size() < 2 ? 2 : size_t{2} + load<uint16_t>(bytes.data(), m_bigEndian);
}

size_t ValueReader::measure(const ValueSpecs& specs, Bytes bytes) const
{
    size_t size = 0;
    for (const ValueSpec& spec : specs)
        size += padded(sizeOf(spec, bytes.subspan(std::min(size, bytes.size()))));
    return size;
}

void ValueReader::print(const ValueSpecs& specs, Bytes bytes, const Callee& callee, const AddressSpace& space,
                        std::string& out) const
{
    for (const ValueSpec& spec : specs) {
        const Bytes value = bytes.first(sizeOf(spec, bytes));
        bytes = bytes.subspan(padded(value.size()));
        if (&spec != specs.data())
            out += ", ";
        if (spec.isText()) {
            printString(spec, asText(value.subspan(2)), out);
        } else if (spec.format == 'c') {
            out += '\'';
            printEscaped(asText(value.first(1)), out);
            out += '\'';
        } else if (spec.format == 'f') {
            printReal(value, out);
        } else if (spec.format == 't') {
            out += spec.typeName.starts_with("<lambda") ? "" : spec.typeName;
            out += spec.size == 0 ? "{}" : "{...}";
        } else if (spec.format == 'e') {
            printEnum(spec, value.data(), callee.module, out);
        } else if (spec.format == 'p') {
            const auto address =
                static_cast<uint64_t>(loadSized(value.data(), spec.size, false, m_bigEndian));
            const auto [module, symbol, offset] = space.find(address);
            symbol ? void(out.append("&").append(shortName(symbol->name))) : printHex(address, out);
            if (callee.takesLock && offset > 0)
                printHex(offset, out += '+');
        } else {
            printInteger(spec, value.data(), out);
        }
    }
}

void ValueReader::printReal(Bytes bytes, std::string& out) const
{
    long double number = NAN;
    if (bytes.size() == 4)
        number = std::bit_cast<float>(load<uint32_t>(bytes.data(), m_bigEndian));
    else if (bytes.size() == 8)
        number = std::bit_cast<double>(load<uint64_t>(bytes.data(), m_bigEndian));
    else if (bytes.size() == 10)
        number = fromX87(bytes.data());
    fmt::format_to(std::back_inserter(out), "{:f}", static_cast<double>(number));
}

void ValueReader::printInteger(const ValueSpec& spec, const uint8_t* bytes, std::string& out) const
{
    // Where no type was given, large numbers are more likely addresses or masks than counts.
    constexpr int64_t kLargestDecimal = 100'000;
    const auto bits = static_cast<uint64_t>(loadSized(bytes, spec.size, false, m_bigEndian));
    int64_t number = loadSized(bytes, spec.size, true, m_bigEndian);
    bool isHex = spec.format == 'x' || (spec.format == 'u' && bits > kLargestDecimal);
    if (spec.format == 'd') {
        const bool isNegativeInt = bits > 0xffff0000 && bits <= 0xffffffff;
        const int64_t asLong = spec.size >= m_longSize ? number : static_cast<int64_t>(bits);
        isHex = !isNegativeInt && (asLong > kLargestDecimal || asLong < -kLargestDecimal);
        number = isNegativeInt ? static_cast<int32_t>(bits) : number;
    }
    if (isHex)
        printHex(bits, out);
    else if (spec.format == 'o')
        fmt::format_to(std::back_inserter(out), "{:#o}", bits);
    else
        out += fmt::format_int(spec.format == 'u' ? static_cast<int64_t>(bits) : number).c_str();
}

void ValueReader::printEnum(const ValueSpec& spec, const uint8_t* bytes, const Module* module,
                            std::string& out) const
{
    const int64_t number = loadSized(bytes, spec.size, true, m_bigEndian);
    auto name = m_wellKnownEnums.describe(spec.typeName, number);
    if (!name && module)
        name = module->enums().describe(spec.typeName, number);
    out += name.value_or(std::to_string(number));
}

} // namespace tracefin::uftrace
