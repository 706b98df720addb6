#include "model/base/text.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace tracefin {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

size_t editDistance(std::string_view from, std::string_view to)
{
    std::vector<size_t> costs(to.size() + 1);
    std::iota(costs.begin(), costs.end(), size_t{0});
    for (const char letter : from) {
        size_t diagonal = costs[0]++;
        for (size_t i = 1; i <= to.size(); ++i) {
            const size_t replace = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = costs[i];
            costs[i] = std::min({replace, costs[i] + 1, costs[i - 1] + 1});
        }
    }
    return costs.back();
}

struct Character {
    uint32_t code = 0;
    /// Those of U+FFFD for a byte that is not UTF-8.
    std::string_view bytes;
    bool isValid = true;

    bool isControl() const
    {
        return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
               code == 0x200f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
               code == 0xfffe || code == 0xffff;
    }
    std::string escaped() const { return code < 0x80 ? fmt::format("\\x{:02x}", code) : escapedForJson(); }
    std::string escapedForJson() const { return fmt::format("\\u{:04x}", code); }
};

/// Each bad byte is one character, so that what follows it is never swallowed.
Character takeCharacter(std::string_view& text)
{
    const char* const start = text.data();
    const char* end = start + 1;
    uint32_t code = static_cast<uint8_t>(*start);
    if (code >= 0x80) {
        constexpr size_t kLongest = 4;
        if (utf8::find_invalid(start, start + std::min(text.size(), kLongest)) == start) {
            text.remove_prefix(1);
            return {0xfffd, "\ufffd", false};
        }
        code = utf8::unchecked::next(end = start);
    }
    text.remove_prefix(static_cast<size_t>(end - start));
    return {code, {start, end}};
}

} // namespace

std::string_view trimmed(std::string_view text)
{
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string_view takeUntil(std::string_view& text, char separator)
{
    const std::string_view head = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(head.size() + 1, text.size()));
    return head;
}

std::string_view after(std::string_view text, std::string_view key)
{
    const size_t at = text.find(key);
    return at == std::string_view::npos ? std::string_view() : text.substr(at + key.size());
}

std::optional<int64_t> parseInteger(std::string_view text)
{
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative ? 1 : 0);
    const bool hex = text.starts_with("0x") || text.starts_with("0X");
    text.remove_prefix(hex ? 2 : 0);
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, hex ? 16 : 10);
    if (error != std::errc() || end != text.end())
        return std::nullopt;
    return static_cast<int64_t>(negative ? 0 - value : value);
}

std::optional<int64_t> leadingInteger(std::string_view text)
{
    text = trimmed(text);
    const bool hex = text.substr(text.starts_with('-') ? 1 : 0).starts_with("0x");
    return parseInteger(
        text.substr(0, text.find_first_not_of(hex ? "0123456789abcdefABCDEFx" : "0123456789", 1)));
}

bool matchesGlob(const std::string& pattern, std::string_view text)
{
    thread_local std::string terminated;
    terminated = text;
    return fnmatch(pattern.c_str(), terminated.c_str(), 0) == 0;
}

std::optional<std::string> nearestWord(std::string_view word, const std::vector<std::string>& candidates)
{
    std::optional<std::string> best;
    size_t bestDistance = word.size() / 2 + 2;
    for (const std::string& candidate : candidates) {
        if (const size_t distance = editDistance(word, candidate); distance < bestDistance) {
            bestDistance = distance;
            best = candidate;
        }
    }
    return best;
}

std::string withCommas(int64_t number)
{
    std::string text = std::to_string(number);
    for (size_t at = text.size(); at > (number < 0 ? 4U : 3U);)
        text.insert(at -= 3, ",");
    return text;
}

std::string counted(int64_t number, std::string_view noun)
{
    return fmt::format("{} {}{}", withCommas(number), noun, number == 1 ? "" : "s");
}

std::string validUtf8(std::string_view text)
{
    std::string out;
    out.reserve(text.size());
    while (!text.empty())
        out += takeCharacter(text).bytes;
    return out;
}

std::string printable(std::string_view text)
{
    std::string out;
    while (!text.empty()) {
        const Character next = takeCharacter(text);
        next.isControl() ? out += next.code == '\n' ? "\\n" : next.escaped() : out += next.bytes;
    }
    return out;
}

void maskControls(std::string& text, size_t start)
{
    const auto isPlain = [](char c) {
        return static_cast<uint8_t>(c - ' ') < 0x7f - ' ' || c == '\n' || c == '\t';
    };
    const auto first = std::find_if_not(text.begin() + static_cast<ptrdiff_t>(start), text.end(), isPlain);
    const std::string tail(first, text.end());
    text.erase(first, text.end());
    for (std::string_view rest = tail; !rest.empty();) {
        const char byte = rest.front();
        const Character next = takeCharacter(rest);
        // A lone byte below 0xa0 is C1 in Latin-1. After another high byte, it is the end of a name that was
        // cut.
        const bool isLone = text.empty() || static_cast<uint8_t>(text.back()) < 0x80;
        if (next.isValid ? next.isControl() && !isPlain(byte) : isLone && static_cast<uint8_t>(byte) < 0xa0)
            text += '?';
        else
            text += next.isValid ? next.bytes : std::string_view(&byte, 1);
    }
}

std::string printableJson(std::string_view json)
{
    std::string out;
    while (!json.empty()) {
        // Those below a blank are the layout, since JSON does not allow them in strings.
        const Character next = takeCharacter(json);
        next.code > ' ' && next.isControl() ? out += next.escapedForJson() : out += next.bytes;
    }
    return out;
}

void appendJsonString(std::string& out, std::string_view text)
{
    out += '"';
    while (!text.empty()) {
        const Character next = takeCharacter(text);
        if (next.code == '"' || next.code == '\\')
            out += '\\';
        if (next.isControl())
            out += next.escapedForJson();
        else
            next.bytes.size() == 1 ? out += next.bytes.front() : out += next.bytes;
    }
    out += '"';
}

void appendCsvText(std::string& out, std::string_view text)
{
    const size_t firstInk = text.find_first_not_of(' ');
    const bool formula = firstInk != std::string_view::npos && text.find_first_of("=+-@\t\r") == firstInk;
    const bool quoted = text.find_first_of(",\"\r\n") != std::string_view::npos;
    out += quoted ? "\"" : "";
    out += formula ? "'" : "";
    while (!text.empty()) {
        const Character next = takeCharacter(text);
        const bool isLayout =
            next.code == '\t' || next.code == '\n' || (next.code == '\r' && text.starts_with('\n'));
        if (next.isControl() && !isLayout)
            out += next.escaped();
        else
            out += next.code == '"' ? "\"\"" : next.bytes;
    }
    out += quoted ? "\"" : "";
}

} // namespace tracefin
