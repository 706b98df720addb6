#pragma once

// Small steps through a line, from either end. Each `take` removes what it returns, and on failure nothing.

#include "model/base/text.h"
#include "model/base/time.h"

#include <array>

namespace tracefin::text {

using Text = std::string_view;

constexpr bool isBlank(char c)
{
    return c == ' ' || c == '\t';
}

// A table, since branches on digit or letter cannot be predicted.
inline constexpr auto kHexValues = [] {
    std::array<int16_t, 256> table{};
    table.fill(-1);
    for (int16_t value = 0; value < 16; ++value)
        table[static_cast<uint8_t>("0123456789abcdef"[value])] =
            table[static_cast<uint8_t>("0123456789ABCDEF"[value])] = value;
    return table;
}();

/// -1 if it is no hexadecimal digit.
constexpr int hexValue(char c)
{
    return kHexValues[static_cast<uint8_t>(c)];
}

constexpr bool isHexDigit(char c)
{
    return hexValue(c) >= 0;
}

constexpr bool contains(Text text, Text part)
{
    return text.find(part) != Text::npos;
}

template <typename Test>
constexpr Text takeWhile(Text& text, const Test& test)
{
    size_t length = 0;
    while (length < text.size() && test(text[length]))
        ++length;
    const Text taken(text.begin(), text.begin() + length);
    text.remove_prefix(length);
    return taken;
}

template <typename Test>
constexpr Text takeLastWhile(Text& text, const Test& test)
{
    size_t start = text.size();
    while (start > 0 && test(text[start - 1]))
        --start;
    const Text taken(text.data() + start, text.size() - start);
    text.remove_suffix(taken.size());
    return taken;
}

/// Returns how many there were.
constexpr size_t skipBlanks(Text& text)
{
    return takeWhile(text, [](char c) { return isBlank(c); }).size();
}

constexpr size_t skipLastBlanks(Text& text)
{
    return takeLastWhile(text, [](char c) { return isBlank(c); }).size();
}

constexpr Text takeDigits(Text& text)
{
    return takeWhile(text, [](char c) { return isDigit(c); });
}

constexpr Text takeLastDigits(Text& text)
{
    return takeLastWhile(text, [](char c) { return isDigit(c); });
}

/// Up to the next blank.
constexpr Text takeToken(Text& text)
{
    return takeWhile(text, [](char c) { return !isBlank(c); });
}

constexpr Text takeIdentifier(Text& text)
{
    return text.empty() || isDigit(text[0]) ? Text()
                                            : takeWhile(text, [](char c) { return isWordCharacter(c); });
}

constexpr bool take(Text& text, Text prefix)
{
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

constexpr bool takeLast(Text& text, Text suffix)
{
    const bool found = text.ends_with(suffix);
    text.remove_suffix(found ? suffix.size() : 0);
    return found;
}

/// Empty if there are no digits, or too many for 64 bits.
constexpr std::optional<uint64_t> decimalOf(Text digits)
{
    constexpr Text kHighest = "18446744073709551615";
    if (digits.empty() ||
        (digits.size() >= kHighest.size() && (digits.size() > kHighest.size() || digits > kHighest)))
        return std::nullopt;
    uint64_t value = 0;
    for (const char digit : digits)
        value = 10 * value + static_cast<uint64_t>(digit - '0');
    return value;
}

/// For pids and CPUs.
constexpr std::optional<int32_t> smallDecimalOf(Text digits, int32_t limit = INT32_MAX)
{
    const auto value = decimalOf(digits);
    return value && *value < static_cast<uint64_t>(limit) ? std::optional(static_cast<int32_t>(*value))
                                                          : std::nullopt;
}

/// With or without "0x".
[[gnu::always_inline]] constexpr std::optional<uint64_t> takeHex(Text& text)
{
    Text rest = text;
    take(rest, "0x");
    uint64_t value = 0;
    const Text digits = takeWhile(rest, [&](char c) {
        const int digit = hexValue(c);
        value = digit < 0 ? value : value << 4 | static_cast<uint64_t>(digit);
        return digit >= 0;
    });
    if (digits.empty() || digits.size() > 16)
        return std::nullopt;
    text = rest;
    return value;
}

/// Decimal, or hexadecimal after "0x". Values past 2^63 wrap.
[[gnu::always_inline]] constexpr std::optional<int64_t> takeInteger(Text& text)
{
    constexpr size_t kAlwaysFits = 19;
    Text rest = text;
    const bool negative = take(rest, "-");
    uint64_t value = 0;
    const Text digits = takeWhile(rest, [&](char c) {
        value = isDigit(c) ? 10 * value + static_cast<uint64_t>(c - '0') : value;
        return isDigit(c);
    });
    if (digits.empty() || (digits.size() > kAlwaysFits && !decimalOf(digits)))
        return std::nullopt;
    if (rest.starts_with('x') && digits == "0") {
        rest = {digits.begin(), rest.end()};
        const auto hex = takeHex(rest);
        if (!hex)
            return std::nullopt;
        value = *hex;
    }
    text = rest;
    return static_cast<int64_t>(negative ? 0 - value : value);
}

/// `whole.fraction` times `unit`, exactly: a double would lose nanoseconds after 104 days.
constexpr std::optional<Duration> durationOf(Text whole, Text fraction, Duration unit)
{
    const auto count = decimalOf(whole);
    int64_t total = 0;
    if (!count || __builtin_mul_overflow(*count, nanos(unit), &total) || total >= nanos(kMaxTime))
        return std::nullopt;
    int64_t part = 0;
    size_t place = 0;
    for (int64_t scale = 1; scale < nanos(unit); scale *= 10, ++place)
        part = 10 * part + (place < fraction.size() ? fraction[place] - '0' : 0);
    return Duration(total + part);
}

/// "12" or "12.345", in `unit`.
constexpr std::optional<Duration> takeDuration(Text& text, Duration unit)
{
    Text rest = text;
    const Text whole = takeDigits(rest);
    const Text fraction = take(rest, ".") || take(rest, ",") ? takeDigits(rest) : Text();
    const auto duration = durationOf(whole, fraction, unit);
    if (duration)
        text = rest;
    return duration;
}

} // namespace tracefin::text
