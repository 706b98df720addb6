#include "model/formats/text/clutter.h"

#include "model/base/bytes.h"

namespace tracefin::text {
namespace {

constexpr char kEscape = '\x1b';
constexpr Text kNoBreakSpace = "\xc2\xa0";

/// What follows an escape character, by ECMA-48.
void skipSequence(Text& text)
{
    if (take(text, "]")) {
        takeWhile(text, [](char c) { return c != '\a' && c != kEscape; });
        take(text, "\a");
        return;
    }
    const char firstFinal = take(text, "[") ? '@' : '0';
    takeWhile(text, [&](char c) { return c >= ' ' && c < firstFinal; });
    text.remove_prefix(text.empty() ? 0 : 1);
}

bool hasTime(Text text)
{
    for (size_t at = 1; at + 1 < text.size(); ++at) {
        if ((text[at] == '.' || text[at] == ':') && isDigit(text[at - 1]) && isDigit(text[at + 1]))
            return true;
    }
    return false;
}

/// "[   12.345678]", "[2026-01-02 12:00:00.123]", or printk's "[   12.345678][  T123]".
bool takeBracketedTime(Text& text)
{
    constexpr size_t kLongest = 40;
    const size_t close = text.substr(0, kLongest).find(']');
    if (!text.starts_with('[') || close == Text::npos || !hasTime(text.substr(0, close)))
        return false;
    text.remove_prefix(close + 1);
    if (const size_t second = text.substr(0, 10).find(']'); text.starts_with('[') && second != Text::npos)
        text.remove_prefix(second + 1);
    return true;
}

/// In `shape`, a 0 stands for any digit.
bool takeShape(Text& text, Text shape)
{
    const auto fits = [](char wanted, char found) {
        return wanted == '0' ? isDigit(found) : wanted == found;
    };
    if (!std::ranges::equal(shape, text.substr(0, shape.size()), fits))
        return false;
    text.remove_prefix(shape.size());
    return true;
}

/// "12:00:00.123", with or without a date before it, and a zone or an arrow after it.
bool takeTimeOfDay(Text& text)
{
    Text rest = text;
    if (!takeShape(rest, "0000-00-00T"))
        takeShape(rest, "0000-00-00 ");
    if (!takeShape(rest, "00:00:00"))
        return false;
    takeToken(rest);
    if (!take(rest, " ->"))
        take(rest, " |");
    text = rest;
    return true;
}

/// "Dec 25 13:00:00", as `ts` writes it.
bool takeMonthAndTime(Text& text)
{
    Text rest = text;
    if (!contains("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ", rest.substr(0, 4)))
        return false;
    rest.remove_prefix(4);
    skipBlanks(rest);
    if (takeDigits(rest).empty() || skipBlanks(rest) == 0 || !takeTimeOfDay(rest))
        return false;
    text = rest;
    return true;
}

/// Syslog and the journal write a time in one of many forms, the host, and then "kernel: ". Within an event
/// that word would come after the colon that ends the head, or after a bar of function_graph.
bool takeLogHead(Text& text)
{
    constexpr size_t kLongest = 128;
    constexpr Text kSource = " kernel:";
    const size_t at = text.substr(0, kLongest).find(kSource);
    const Text head = text.substr(0, at);
    if (at == Text::npos || contains(head, ": ") || contains(head, "|") || !hasTime(head))
        return false;
    text.remove_prefix(at + kSource.size());
    return true;
}

/// The "6,912,61000102,-;" of /dev/kmsg and netconsole, after its first number.
bool takeRecordHead(Text& text)
{
    Text rest = text;
    for (int number = 0; number < 2; ++number) {
        if (!take(rest, ",") || takeDigits(rest).empty())
            return false;
    }
    takeWhile(rest, [](char c) { return c != ';' && !isBlank(c); });
    if (!take(rest, ";"))
        return false;
    text = rest;
    return true;
}

/// As `cat -n` writes it, or `grep -n` for a match and for its context.
bool takeLineNumber(Text& text)
{
    Text rest = text;
    takeDigits(rest);
    const bool isMatch = rest.starts_with(':') && (rest.size() == 1 || !isDigit(rest[1]));
    if (isMatch || rest.starts_with('\t') || rest.starts_with("- "))
        rest.remove_prefix(1);
    else if (!takeRecordHead(rest))
        return false;
    text = rest;
    return true;
}

/// The "kern  :emerg : " of `dmesg -x`.
bool takeLogLevel(Text& text)
{
    if (!text.starts_with("kern  :"))
        return false;
    takeUntil(text, ':');
    takeUntil(text, ':');
    return true;
}

bool takePrefix(Text& text)
{
    switch (text.empty() ? ' ' : text[0]) {
    case '[':
        return takeLogHead(text) || takeBracketedTime(text);
    case 'k':
        return takeLogLevel(text);
    case '>':
        return take(text, "> ") || (text.size() == 1 && take(text, ">"));
    case '<':
        return takeShape(text, "<0>");
    case '^':
        return take(text, "^C");
    case '\xef':
        return take(text, "\xef\xbb\xbf");
    default:
        if (!text.empty() && isDigit(text[0]))
            return takeLineNumber(text) || takeLogHead(text) || takeTimeOfDay(text);
        // A month or a day of the week.
        return text.size() > 4 && text[3] == ' ' && (takeLogHead(text) || takeMonthAndTime(text));
    }
}

constexpr bool isMargin(char c)
{
    return static_cast<unsigned char>(c) <= ' ';
}

} // namespace

bool mayHaveEscapes(Text text)
{
    return text.find(kEscape) != Text::npos || contains(text, kNoBreakSpace);
}

std::string withoutEscapes(Text line)
{
    std::string plain;
    while (!line.empty()) {
        if (take(line, {&kEscape, 1})) {
            skipSequence(line);
        } else if (take(line, kNoBreakSpace)) {
            plain += ' ';
        } else {
            plain += line[0];
            line.remove_prefix(1);
        }
    }
    return plain;
}

Text withoutMargins(Text line)
{
    takeLastWhile(line, [](char c) { return isMargin(c); });
    // Early systrace kept the trace in a JavaScript string.
    if (takeLast(line, "\\n\\") || takeLast(line, "\\n\";"))
        skipLastBlanks(line);
    // The padding of the first column, without a branch for each blank.
    for (size_t blanks = 8; blanks == 8 && line.size() >= 8; line.remove_prefix(blanks))
        blanks = static_cast<size_t>(std::countr_zero(load<uint64_t>(line.data()) ^ 0x2020202020202020)) / 8;
    do
        takeWhile(line, [](char c) { return isMargin(c); });
    while (takePrefix(line));
    return line;
}

} // namespace tracefin::text
