#include "plugins/markers/marker.h"

#include "model/base/text.h"

#include <charconv>

namespace tracefin::markers {
namespace {

using Kind = Marker::Kind;

std::optional<double> numberIn(std::string_view text)
{
    double value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// Removes and returns the last part that is a number. Names may hold bars, and a category may follow.
std::optional<std::string_view> takeLastNumber(std::string_view& text)
{
    for (std::string_view rest = text; rest.rfind('|') != std::string_view::npos;) {
        const std::string_view last = trimmed(rest.substr(rest.rfind('|') + 1));
        rest = rest.substr(0, rest.rfind('|'));
        if (numberIn(last) || parseInteger(last)) {
            text = rest;
            return last;
        }
    }
    return std::nullopt;
}

std::optional<Marker> parseStructured(char letter, Pid process, std::string_view rest)
{
    if (letter == 'B' || letter == 'I')
        return Marker{letter == 'B' ? Kind::Begin : Kind::Instant, process, rest};
    if (letter == 'N')
        return Marker{Kind::Instant, process, after(rest, "|")};
    const auto number = takeLastNumber(rest);
    if (!number)
        return std::nullopt;
    switch (letter) {
    case 'C':
        return Marker{.kind = Kind::Counter,
                      .process = process,
                      .name = rest,
                      .value =
                          numberIn(*number).value_or(static_cast<double>(parseInteger(*number).value_or(0)))};
    case 'S':
    case 'F':
        return Marker{letter == 'S' ? Kind::Start : Kind::Finish, process, rest, rest, *number};
    case 'G':
    case 'H': {
        const std::string_view track = takeUntil(rest, '|');
        return Marker{letter == 'G' ? Kind::Start : Kind::Finish, process, rest, track, *number};
    }
    default:
        return std::nullopt;
    }
}

} // namespace

Marker parseMarker(std::string_view text)
{
    text = trimmed(text);
    if (text == "E" || text.starts_with("E|"))
        return {Kind::End};
    const Marker plain{.name = text};
    if (text.size() < 2 || text[1] != '|')
        return plain;
    std::string_view rest = text.substr(2, text.find('\n') - 2);
    const auto process = parseInteger(trimmed(takeUntil(rest, '|')));
    return process ? parseStructured(text[0], static_cast<Pid>(*process), rest).value_or(plain) : plain;
}

} // namespace tracefin::markers
