#include "model/formats/chrome/mend.h"

#include "model/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tracefin::chrome {
namespace {

bool isOneOf(char c, std::string_view set)
{
    return set.find(c) != std::string_view::npos;
}

/// From its opening quote.
void copyString(std::string_view& from, std::string& to)
{
    size_t at = 1;
    for (to += '"'; at < from.size() && from[at] != '"'; ++at) {
        const char c = from[at];
        if (c == '\\' && at + 1 < from.size() && isOneOf(from[at + 1], "\"\\/bfnrtu"))
            to += from.substr(at++, 2);
        else if (c == '\\' || (c >= 0 && c < ' '))
            to += c == '\\' ? "\\\\" : fmt::format("\\u{:04x}", int{c});
        else
            to += c;
    }
    to += '"';
    from.remove_prefix(std::min(at + 1, from.size()));
}

} // namespace

bool isJsonNumber(std::string_view text)
{
    const auto take = [&](std::string_view set) {
        const bool found = !text.empty() && isOneOf(text[0], set);
        text.remove_prefix(found ? 1 : 0);
        return found;
    };
    const auto takeDigits = [&] {
        const auto count = static_cast<size_t>(std::ranges::find_if_not(text, isDigit) - text.begin());
        text.remove_prefix(count);
        return count > 0;
    };
    take("-");
    if ((!take("0") && !takeDigits()) || (take(".") && !takeDigits()))
        return false;
    if (take("eE")) {
        take("+-");
        return takeDigits() && text.empty();
    }
    return text.empty();
}

std::string mended(std::string_view json)
{
    const std::string valid = validUtf8(json);
    std::string out;
    bool commaIsDue = false;
    for (std::string_view rest = trimmed(valid); !rest.empty(); rest = trimmed(rest)) {
        const char c = rest[0];
        if (std::exchange(commaIsDue, c == ',') && !isOneOf(c, ",]}") &&
            !isOneOf(out.empty() ? '[' : out.back(), "[{"))
            out += ',';
        if (c == '"') {
            copyString(rest, out);
            continue;
        }
        const std::string_view word = rest.substr(
            0, std::max<size_t>(isOneOf(c, ",:[]{}") ? 1 : rest.find_first_of(",:[]{}\" \t\r\n"), 1));
        rest.remove_prefix(word.size());
        if (isOneOf(c, ":[]{}") || isJsonNumber(word) || word == "true" || word == "false" || word == "null")
            out += word;
        else if (c != ',')
            appendJsonString(out, word);
    }
    return out;
}

} // namespace tracefin::chrome
