#include "model/kernel/binary_printk.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

/// The arguments of a trace_printk, as the kernel packs them: each aligned to its size, up to 4.
class PackedArguments {
public:
    PackedArguments(Bytes bytes, bool bigEndian) : m_bytes(bytes), m_bigEndian(bigEndian) {}

    uint64_t number(uint32_t size)
    {
        const size_t alignment = std::min(size, 4U);
        const size_t start = (m_at + alignment - 1) / alignment * alignment;
        m_at = start + size;
        return m_at <= m_bytes.size()
                   ? static_cast<uint64_t>(loadSized(&m_bytes[start], size, false, m_bigEndian))
                   : 0;
    }

    std::string_view text()
    {
        const std::string_view rest = asText(m_bytes).substr(std::min(m_at, m_bytes.size()));
        const std::string_view text = rest.substr(0, rest.find('\0'));
        m_at += text.size() + 1;
        return text;
    }

private:
    Bytes m_bytes;
    bool m_bigEndian;
    size_t m_at = 0;
};

/// Absent for a character or a symbol.
Value typedArgument(const Conversion& conversion, uint64_t bits)
{
    if (conversion.letter == 'c' || extensionIsOneOf(conversion, "sSfFB"))
        return {};
    const uint32_t unused = 64 - 8 * conversion.size;
    return conversion.letter == 'd' || conversion.letter == 'i'
               ? Value(static_cast<int64_t>(bits << unused) >> unused)
               : unsignedValue(bits);
}

} // namespace

void appendKernelSymbol(const KernelRecording& recording, uint64_t address, bool withOffset, std::string& out)
{
    const auto symbol = recording.symbols().findAsTraceCmd(address);
    out += symbol.name;
    if (symbol.name.empty())
        out += fmt::format("{:#x}", address);
    else if (withOffset)
        out += fmt::format("+{:#x}", address - symbol.address);
}

void appendConverted(const KernelRecording& recording, const Conversion& conversion, uint64_t number,
                     int width, int precision, std::string& out)
{
    if (conversion.letter == 'p' && extensionIsOneOf(conversion, "sSfFB"))
        appendKernelSymbol(recording, number, !extensionIsOneOf(conversion, "sf"), out);
    else
        appendNumber(out, conversion, number, width, precision);
}

void appendBinaryPrintk(const KernelRecording& recording, const Event& event, std::string& out,
                        std::vector<PrintedArgument>* arguments)
{
    const EventType& type = recording.schema[event.type];
    const Field& formatField = type.field("fmt");
    const std::string_view format = formatField.text(event);
    if (format.empty())
        out += fmt::format("(NO FORMAT FOUND at {:x})", static_cast<uint64_t>(formatField.integer(event)));

    PackedArguments packed(type.field("buf").bytes(event), recording.layout.bigEndian);
    for (const Conversion& conversion : parsePrintf(format, recording.layout.longSize)) {
        out += conversion.before;
        if (!conversion.letter)
            break;
        const int width = conversion.widthIsArgument ? static_cast<int>(packed.number(4)) : conversion.width;
        const int precision =
            conversion.precisionIsArgument ? static_cast<int>(packed.number(4)) : conversion.precision;
        const size_t start = out.size();
        Value value;
        // The kernel prints at once what a pointer refers to, since that may be gone later.
        if (conversion.letter == 's' ||
            (!conversion.extension.empty() && !extensionIsOneOf(conversion, "sSfFxKe"))) {
            out += packed.text();
            fitText(out, start, conversion, conversion.letter == 's' ? width : 0, precision);
            value = arguments ? Value(std::string(trimmed(std::string_view(out).substr(start)))) : Value();
        } else {
            const uint64_t bits = packed.number(conversion.letter == 'c' ? 1 : conversion.size);
            appendConverted(recording, conversion, bits, width, precision, out);
            value = typedArgument(conversion, bits);
        }
        if (arguments && value.index() != 0)
            arguments->push_back({start, out.size(), std::move(value)});
    }
}

} // namespace tracefin
