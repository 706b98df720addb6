#include "model/query/byte_pattern.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

constexpr std::string_view kAnyBytes = "(?:..)*";

/// Over the hex of a buffer, two digits a byte.
FilterResult<std::string> regexOf(std::string_view text, size_t at)
{
    const auto isNibble = [&](size_t index) {
        return index < text.size() &&
               (text[index] == '?' || std::isxdigit(static_cast<unsigned char>(text[index])));
    };
    const auto nibble = [](char c) { return c == '?' ? '.' : static_cast<char>(c | 0x20); };
    std::string regex;
    bool isAnchored = false;
    for (; at < text.size(); ++at) {
        const char c = text[at];
        if (std::string_view(" ,-:").find(c) != std::string_view::npos) {
            continue;
        } else if (c == '^' && regex.empty()) {
            isAnchored = true;
        } else if (c == '*' || c == '$') {
            regex += c == '*' ? kAnyBytes : "$";
        } else if (const size_t end = text.find('"', at + 1); c == '"' && end != std::string_view::npos) {
            while (++at < end)
                regex += fmt::format("{:02x}", static_cast<uint8_t>(text[at]));
        } else if (text.substr(at).starts_with("0x")) {
            ++at;
        } else if (isNibble(at) && isNibble(at + 1)) {
            regex += {nibble(c), nibble(text[++at])};
        } else {
            return tl::unexpected(
                FilterError{"A byte is two hex digits, with ? for any, as in 9f ?? 2?.", at, 1});
        }
    }
    return fmt::format("^{}{}", isAnchored ? "" : kAnyBytes, regex);
}

} // namespace

FilterResult<Expression> parseBytePattern(std::string_view text)
{
    const std::string_view direction = trimmed(text).substr(0, 3);
    const bool hasDirection = direction == "tx:" || direction == "rx:";
    return regexOf(text, hasDirection ? text.find(':') : 0).map([&](const std::string& regex) {
        Expression either{.kind = Expression::Kind::Any};
        for (const char* column : {"tx", "rx"}) {
            if (!hasDirection || direction.starts_with(column))
                either.operands.push_back({.kind = Expression::Kind::Compare,
                                           .field = column,
                                           .op = Expression::Operator::Regex,
                                           .literal = regex,
                                           .isQuoted = true});
        }
        return either;
    });
}

} // namespace tracefin
