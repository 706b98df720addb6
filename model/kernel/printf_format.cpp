#include "model/kernel/printf_format.h"

#include "model/base/text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace tracefin {
namespace {

constexpr int kWidest = 1024;

bool takePrefix(std::string_view& text, std::string_view prefix)
{
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

int takeNumber(std::string_view& text)
{
    int number = 0;
    for (; !text.empty() && isDigit(text[0]); text.remove_prefix(1))
        number = std::min(number * 10 + (text[0] - '0'), kWidest);
    return number;
}

void parseSpecifier(std::string_view& text, uint32_t longSize, Conversion& into)
{
    for (; !text.empty() && std::string_view("-0#+ ").find(text[0]) != std::string_view::npos;
         text.remove_prefix(1)) {
        into.leftAligned |= text[0] == '-';
        into.zeroPadded |= text[0] == '0';
        into.alternate |= text[0] == '#';
        if (text[0] == '+' || text[0] == ' ')
            into.positiveSign = text[0];
    }
    into.widthIsArgument = takePrefix(text, "*");
    into.width = takeNumber(text);
    if (takePrefix(text, ".")) {
        into.precisionIsArgument = takePrefix(text, "*");
        into.precision = takeNumber(text);
    }
    const std::array<std::pair<std::string_view, uint32_t>, 8> lengths{{{"hh", 1},
                                                                        {"h", 2},
                                                                        {"ll", 8},
                                                                        {"L", 8},
                                                                        {"l", longSize},
                                                                        {"z", longSize},
                                                                        {"Z", longSize},
                                                                        {"t", longSize}}};
    for (const auto& [prefix, size] : lengths) {
        if (takePrefix(text, prefix)) {
            into.size = size;
            break;
        }
    }
    into.letter = text.empty() ? '?' : text[0];
    text.remove_prefix(text.empty() ? 0 : 1);
    if (into.letter == 'p') {
        into.size = longSize;
        for (; !text.empty() && isWordCharacter(text[0]) && text[0] != '_'; text.remove_prefix(1))
            into.extension += text[0];
    }
}

void pad(std::string& out, size_t start, bool leftAligned, int width)
{
    const auto wanted = static_cast<size_t>(std::min(std::abs(std::max(width, -kWidest)), kWidest));
    if (const size_t length = out.size() - start; length < wanted)
        out.insert(leftAligned || width < 0 ? out.size() : start, wanted - length, ' ');
}

} // namespace

std::vector<Conversion> parsePrintf(std::string_view format, uint32_t longSize)
{
    std::vector<Conversion> conversions(1);
    while (!format.empty()) {
        std::string& text = conversions.back().before;
        if (takePrefix(format, "%%")) {
            text += '%';
        } else if (takePrefix(format, "%")) {
            parseSpecifier(format, longSize, conversions.back());
            conversions.emplace_back();
        } else {
            const bool escaped = format.size() > 1 && takePrefix(format, "\\");
            const size_t control = escaped ? std::string_view("ntr").find(format[0]) : std::string_view::npos;
            text += control == std::string_view::npos ? format[0] : "\n\t\r"[control];
            format.remove_prefix(1);
        }
    }
    return conversions;
}

void appendNumber(std::string& out, const Conversion& conversion, uint64_t number, int width, int precision)
{
    const size_t start = out.size();
    const char letter = conversion.letter;
    if (letter == 'c' || (letter == 'p' && number == 0)) {
        out += letter == 'p' ? "(nil)" : std::string(number & 0xff ? 1 : 0, static_cast<char>(number));
        return pad(out, start, conversion.leftAligned, width);
    }

    const bool isSigned = letter == 'd' || letter == 'i';
    const int base = isSigned || letter == 'u' ? 10 : letter == 'o' ? 8 : 16;
    const uint32_t unused = 64 - 8 * conversion.size;
    const int64_t extended = static_cast<int64_t>(number << unused) >> unused;
    const bool negative = isSigned && extended < 0;
    const uint64_t magnitude = negative ? 0 - static_cast<uint64_t>(extended) : number << unused >> unused;
    if (negative || (isSigned && conversion.positiveSign))
        out += negative ? '-' : conversion.positiveSign;
    else if (base != 10 && magnitude != 0 && (conversion.alternate || letter == 'p'))
        out += base == 8 ? "0" : letter == 'X' ? "0X" : "0x";

    std::array<char, 24> digits;
    char* const end = std::to_chars(digits.begin(), digits.end(), magnitude, base).ptr;
    if (letter == 'X')
        std::transform(digits.begin(), end, digits.begin(),
                       [](char c) { return isDigit(c) ? c : static_cast<char>(c - 'a' + 'A'); });
    const bool fillsWidth = precision < 0 && conversion.zeroPadded && !conversion.leftAligned;
    const int wanted = fillsWidth ? std::clamp(width, 0, kWidest) - static_cast<int>(out.size() - start)
                                  : std::min(precision, kWidest);
    if (const auto length = end - digits.begin(); length < wanted)
        out.append(static_cast<size_t>(wanted - length), '0');
    out.append(digits.data(), static_cast<size_t>(end - digits.begin()));
    if (width != 0)
        pad(out, start, conversion.leftAligned, width);
}

void fitText(std::string& out, size_t start, const Conversion& conversion, int width, int precision)
{
    if (precision >= 0)
        out.resize(std::min(out.size(), start + static_cast<size_t>(precision)));
    if (width != 0)
        pad(out, start, conversion.leftAligned, width);
}

} // namespace tracefin
