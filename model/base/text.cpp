#include "model/base/text.h"

#include <fmt/core.h>
#include <fnmatch.h>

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

/// The length of the well-formed character that `text` starts with, or 0.
size_t characterLength(std::string_view text)
{
    const auto lead = static_cast<uint8_t>(text[0]);
    if (lead < 0x80)
        return 1;
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || text.size() < length)
        return 0;
    uint32_t code = lead & (0x7fU >> length);
    for (const char next : text.substr(1, length - 1)) {
        if ((next & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (next & 0x3f);
    }
    const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    return overlong || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : length;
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
    while (!text.empty()) {
        const size_t length = characterLength(text);
        out += length ? text.substr(0, length) : "\ufffd";
        text.remove_prefix(std::max(length, size_t{1}));
    }
    return out;
}

std::string printable(std::string_view text)
{
    std::string out;
    for (const char c : validUtf8(text)) {
        if (static_cast<uint8_t>(c) < 0x20 || c == 0x7f)
            out += c == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<int>(c));
        else
            out += c;
    }
    return out;
}

void appendJsonString(std::string& out, std::string_view text)
{
    out += '"';
    while (!text.empty()) {
        const size_t length = characterLength(text);
        const char c = text[0];
        if (length != 1)
            out += length ? text.substr(0, length) : "\ufffd";
        else if (c == '"' || c == '\\')
            out += {'\\', c};
        else if (c < 0x20)
            out += fmt::format("\\u{:04x}", static_cast<int>(c));
        else
            out += c;
        text.remove_prefix(std::max(length, size_t{1}));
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
    for (const char c : validUtf8(text))
        out.append(c == '"' ? 2 : 1, c);
    out += quoted ? "\"" : "";
}

} // namespace tracefin
