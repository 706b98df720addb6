#include "model/kernel/event_printer.h"

#include "model/base/text.h"
#include "model/kernel/binary_printk.h"
#include "model/kernel/print_parser.h"
#include "model/kernel/printf_address.h"

namespace tracefin {
namespace {

/// %*pb as "00000000,0000002e", and %*pbl as "1-3,5". The bitmap is an array of longs.
void appendBitmap(std::string& out, std::string_view style, Bytes bytes, int width, const PageLayout& layout)
{
    const size_t count = std::min(static_cast<size_t>(std::max(width, 0)), 8 * bytes.size());
    const auto isSet = [&](size_t bit) {
        const size_t byte = layout.bigEndian ? bit / 8 ^ (layout.longSize - 1) : bit / 8;
        return bit < count && byte < bytes.size() && (bytes[byte] >> bit % 8 & 1) != 0;
    };
    if (style == "bl")
        return appendBitList(out, count, isSet);
    for (size_t digit = (count + 3) / 4; digit-- > 0;) {
        size_t value = 0;
        for (size_t bit = 0; bit < 4; ++bit)
            value |= size_t{isSet(4 * digit + bit)} << bit;
        out += "0123456789abcdef"[value];
        out += digit > 0 && digit % 8 == 0 ? "," : "";
    }
}

} // namespace

EventPrinter::EventPrinter(const KernelRecording& recording, const EventType& type, std::string_view format)
    : m_recording(recording), m_type(type)
{
    if (type.system() == "ftrace" && type.name() == "bprint")
        m_method = Method::BinaryPrintk;
    else if (type.system() == "ftrace" && type.name() == "kernel_stack")
        m_method = Method::Stack;
    else if (compile(after(format, "print fmt:")))
        m_method = Method::Compiled;
}

bool EventPrinter::compile(std::string_view printFormat)
{
    const PageLayout& layout = m_recording.layout;
    m_fields = m_type.fields();
    for (const auto& [name, offset, size] : {std::tuple("common_type", layout.typeOffset, 2U),
                                             {"common_flags", layout.flagsOffset, 1U},
                                             {"common_preempt_count", layout.preemptCountOffset, 1U},
                                             {"common_pid", layout.pidOffset, 4U}})
        m_fields.push_back({.name = name,
                            .offset = offset,
                            .size = size,
                            .isSigned = size == 4,
                            .bigEndian = layout.bigEndian});
    auto parsed =
        parsePrintFormat(printFormat, m_fields, m_recording.layout.longSize,
                         [this](std::string_view name) { return m_recording.symbols().addressOf(name); });
    if (!parsed)
        return false;
    m_arguments = std::move(parsed->arguments);
    m_conversions = parsePrintf(parsed->text, m_recording.layout.longSize);
    size_t wanted = 0;
    for (const Conversion& conversion : m_conversions)
        wanted += 0U + (conversion.letter != 0) + conversion.widthIsArgument + conversion.precisionIsArgument;
    return wanted <= m_arguments.size();
}

void EventPrinter::print(const Event& event, std::string& out) const
{
    switch (m_method) {
    case Method::Fields:
        return m_recording.Recording::print(event, out);
    case Method::Compiled:
        return printCompiled(event, out);
    case Method::BinaryPrintk:
        return printBinaryPrintk(event, out);
    case Method::Stack:
        return printStack(event, out);
    }
}

void EventPrinter::printCompiled(const Event& event, std::string& out) const
{
    auto next = m_arguments.begin();
    for (const Conversion& conversion : m_conversions) {
        out += conversion.before;
        if (!conversion.letter)
            break;
        const int width =
            conversion.widthIsArgument ? static_cast<int>((next++)->number(event)) : conversion.width;
        const int precision =
            conversion.precisionIsArgument ? static_cast<int>((next++)->number(event)) : conversion.precision;
        const PrintExpression& argument = *next++;
        if (conversion.letter == 's') {
            const size_t start = out.size();
            argument.appendText(event, out);
            fitText(out, start, conversion, width, precision);
        } else if (conversion.letter == 'p' && extensionIsOneOf(conversion, "h")) {
            const std::string& style = conversion.extension;
            const Bytes bytes = argument.bytes(event);
            const size_t count =
                conversion.widthIsArgument || width > 0 ? static_cast<size_t>(std::max(width, 0)) : 1;
            appendHex(out, bytes.first(std::min(count, bytes.size())),
                      style == "hC"   ? ":"
                      : style == "hD" ? "-"
                      : style == "hN" ? ""
                                      : " ");
        } else if (conversion.letter == 'p' && extensionIsOneOf(conversion, "b")) {
            appendBitmap(out, conversion.extension, argument.bytes(event), width, m_recording.layout);
        } else if (conversion.letter == 'p' && extensionIsOneOf(conversion, "MmIiU")) {
            appendAddress(out, conversion.extension, argument.bytes(event), m_recording.layout.bigEndian);
        } else {
            appendValue(conversion, argument.number(event), width, precision, out);
        }
    }
}

void EventPrinter::appendValue(const Conversion& conversion, uint64_t number, int width, int precision,
                               std::string& out) const
{
    appendConverted(m_recording, conversion, number, width, precision, out);
}

void EventPrinter::appendSymbol(uint64_t address, bool withOffset, std::string& out) const
{
    appendKernelSymbol(m_recording, address, withOffset, out);
}

void EventPrinter::printBinaryPrintk(const Event& event, std::string& out) const
{
    appendSymbol(static_cast<uint64_t>(m_type.field("ip").integer(event)), false, out);
    out += ": ";
    appendBinaryPrintk(m_recording, event, out);
}

void EventPrinter::printStack(const Event& event, std::string& out) const
{
    const Value callers = m_type.field("caller").value(event);
    const auto* list = std::get_if<NumberList>(&callers);
    const int64_t depth = m_type.field("size").integer(event, INT64_MAX);
    const uint64_t endMarker = ~uint64_t{0} >> (64 - 8 * m_recording.layout.longSize);
    for (int64_t index = 0; list && index < std::min(depth, std::ssize(list->numbers)); ++index) {
        const auto address = static_cast<uint64_t>(list->numbers[static_cast<size_t>(index)]);
        if (address == endMarker)
            break;
        out += "\t=> ";
        appendSymbol(address, false, out);
        out += '\n';
    }
}

} // namespace tracefin
