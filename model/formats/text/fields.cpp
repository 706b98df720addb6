#include "model/formats/text/fields.h"

#include "model/formats/common/event_writer.h"

#include <array>
#include <charconv>
#include <ranges>

namespace tracefin::text {
namespace {

using Kind = ParsedField::Kind;

template <typename Number>
std::vector<Number> hexNumbersIn(Text text)
{
    std::vector<Number> numbers;
    while (!text.empty()) {
        if (const auto number = takeHex(text))
            numbers.push_back(static_cast<Number>(*number));
        else
            text.remove_prefix(1);
    }
    return numbers;
}

/// A task may be called "42".
bool isAlwaysText(Text name)
{
    return name.ends_with("comm") || name.ends_with("name");
}

bool isUnit(Text text)
{
    constexpr std::array<Text, 10> kUnits{"B", "KB", "kB", "ns", "us", "ms", "Hz", "kHz", "MHz", "%"};
    return text.empty() || std::ranges::find(kUnits, text) != kUnits.end();
}

/// The kernel prints pointers without "0x", but at full width.
bool looksLikePointer(Text token)
{
    const bool isDecimal = token[0] != '0' && std::ranges::all_of(token, isDigit);
    return (token.size() == 16 || token.size() == 8) && !isDecimal &&
           token.find_first_not_of("0123456789abcdef") == Text::npos;
}

std::optional<ParsedField> numberIn(Text name, Text token)
{
    if (token == "true" || token == "false")
        return ParsedField{name, Kind::Signed, token == "true" ? 1 : 0};
    if (token.empty() || (!isHexDigit(token[0]) && token[0] != '-'))
        return std::nullopt;
    Text rest = token;
    if (looksLikePointer(token))
        return ParsedField{name, Kind::Address, static_cast<int64_t>(*takeHex(rest))};
    if (const auto number = takeInteger(rest); number && isUnit(rest)) {
        const bool wrapped = *number < 0 && token[0] != '-';
        return ParsedField{name,
                           token.starts_with("0x") ? Kind::Address
                           : wrapped               ? Kind::Unsigned
                                                   : Kind::Signed,
                           *number};
    }
    rest = token;
    if (const auto device = name == "dev" ? takeDevice(rest) : std::nullopt; device && rest.empty())
        return ParsedField{name, Kind::Signed, *device};
    double real = 0;
    const auto [end, error] = std::from_chars(token.begin(), token.end(), real, std::chars_format::fixed);
    if (error == std::errc() && end == token.end() && contains(token, "."))
        return ParsedField{name, Kind::Real, std::bit_cast<int64_t>(real)};
    return std::nullopt;
}

/// The kernel's option `fields` follows a number with its signed value: "0xffffffff (-1)", "'a'(97)", "(1)".
std::optional<int64_t> bracketedNumberIn(Text value)
{
    if (value.size() > 3 && value[0] == '\'' && value[2] == '\'')
        value.remove_prefix(3);
    else if (value.starts_with("0x") && takeHex(value))
        skipBlanks(value);
    const auto number = take(value, "(") && !value.starts_with("0x") ? takeInteger(value) : std::nullopt;
    return value == ")" ? number : std::nullopt;
}

/// "9f,a5". A single byte could be a short word.
bool looksLikeBytes(const ParsedField& field, Text value)
{
    const auto fits = [&](size_t at) { return at % 3 == 2 ? value[at] == ',' : isHexDigit(value[at]); };
    return value.size() % 3 == 2 && !isAlwaysText(field.name) &&
           (value.size() > 2 || field.name.ends_with("_buf") || isDigit(value[0]) || isDigit(value[1])) &&
           std::ranges::all_of(std::views::iota(size_t{0}, value.size()), fits);
}

/// Reads again the fields from `first` on, whose values are each up to the next name, as that option writes
/// them. It is in force if there is a number in its style.
void rereadPrintedFields(Text text, size_t first, Fields& fields)
{
    const auto valueOf = [&](size_t index) {
        const char* end = index + 1 < fields.size() ? fields[index + 1].name.data() : text.end();
        return trimmed({fields[index].name.end() + 1, end});
    };
    const auto indices = std::views::iota(first, fields.size());
    if (std::ranges::none_of(indices, [&](size_t index) {
            return valueOf(index).starts_with("0x") && bracketedNumberIn(valueOf(index));
        }))
        return;
    for (const size_t index : indices) {
        ParsedField& field = fields[index];
        Text value = valueOf(index);
        if (const auto number = bracketedNumberIn(value)) {
            // Anything wider stays an address.
            if (*number >= INT32_MIN && *number <= INT32_MAX)
                field = {field.name, Kind::Signed, *number};
        } else if (looksLikeBytes(field, value)) {
            field = {field.name, Kind::Bytes, 0, value};
        } else if (value.starts_with("(0x") && contains(value, ":") && takeLast(value, ")")) {
            field = {field.name, Kind::String, 0, after(value, ":")};
        } else if (contains(value, "/0x") && contains(value, "+0x") && field.name != "buf") {
            field.text = value.substr(0, value.find("+0x"));
        }
    }
}

/// The name, if `text` starts with one and `separator`. It may be within brackets: "[timeout=1]".
Text takeKey(Text& text, char separator)
{
    Text rest = text;
    if (!take(rest, "["))
        take(rest, "(");
    const Text key = takeIdentifier(rest);
    if (separator == '=' && rest.starts_with(" = "))
        rest.remove_prefix(1);
    if (key.empty() || !take(rest, {&separator, 1}) || rest.starts_with(separator))
        return {};
    text = rest;
    return key;
}

void skipValueToken(Text& text)
{
    if (const size_t close = text.starts_with('"') ? text.find('"', 1) : Text::npos; close != Text::npos)
        text.remove_prefix(close);
    takeToken(text);
}

/// A value runs up to the next key.
bool parseKeyed(Text text, char separator, Fields& into)
{
    Text name;
    const char* valueStart = nullptr;
    const auto closeValue = [&](const char* end) {
        if (!name.empty())
            into.push_back(guessField(name, {valueStart, end}));
    };
    while (!text.empty()) {
        const char* tokenStart = text.data();
        if (const Text key = takeKey(text, separator); !key.empty()) {
            closeValue(tokenStart);
            name = key;
            valueStart = text.data();
        }
        skipValueToken(text);
        skipBlanks(text);
    }
    closeValue(text.data());
    return !name.empty();
}

/// A base of 0 is that of a literal in C.
std::optional<uint64_t> numberInBase(Text digits, int base)
{
    if (take(digits, "0x"))
        base = 16;
    else if (base == 0)
        base = digits.starts_with('0') ? 8 : 10;
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
    return error == std::errc() && end == digits.end() ? std::optional(number) : std::nullopt;
}

/// Any sentence could pass for this style, so every other word must be a name, and the first value a number.
void parseAlternating(Text text, Fields& into)
{
    const size_t before = into.size();
    while (!text.empty()) {
        const Text name = takeIdentifier(text);
        if (name.empty() || skipBlanks(text) == 0)
            return into.resize(before);
        into.push_back(guessField(name, takeToken(text)));
        skipBlanks(text);
    }
    if (into.size() > before && !into[before].isInteger())
        into.resize(before);
}

} // namespace

const ParsedField* findField(const Fields& fields, Text name)
{
    const auto found = std::ranges::find(fields, name, &ParsedField::name);
    return found == fields.end() ? nullptr : &*found;
}

void writeFields(const Fields& fields, EventWriter& out)
{
    for (const auto& [name, kind, number, text] : fields) {
        switch (kind) {
        case Kind::Signed:
            out.putSigned(name, number);
            break;
        case Kind::Unsigned:
            out.putUnsigned(name, static_cast<uint64_t>(number));
            break;
        case Kind::Address:
            out.putAddress(name, static_cast<uint64_t>(number));
            break;
        case Kind::Real:
            out.putReal(name, std::bit_cast<double>(number));
            break;
        case Kind::String:
            out.putText(name, text);
            break;
        case Kind::Bytes:
            out.putBytes(name, hexNumbersIn<uint8_t>(text));
            break;
        case Kind::Words:
            out.putWords(name, hexNumbersIn<uint64_t>(text));
            break;
        }
    }
}

ParsedField guessField(Text name, Text value)
{
    skipBlanks(value);
    takeLastWhile(value, [](char c) { return isBlank(c) || c == ','; });
    if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"'))
        return {name, Kind::String, 0, value.substr(1, value.size() - 2)};
    if (take(value, "ARRAY["))
        return {name, Kind::Bytes, 0, value};

    // What follows a number is its unit or a remark: "4050552 [ns]", "189 (perf)".
    Text rest = value;
    Text token = takeToken(rest);
    takeLastWhile(token, [](char c) { return c == ',' || c == ';' || c == ':' || c == ']' || c == ')'; });
    const auto number = isAlwaysText(name) && !token.starts_with("0x") ? std::nullopt : numberIn(name, token);
    return number.value_or(ParsedField{name, Kind::String, 0, value});
}

void parseLooseFields(Text text, Fields& into)
{
    const size_t first = into.size();
    if (parseKeyed(text, '=', into)) {
        if (contains(text, " (") && contains(text, "=0x"))
            rereadPrintedFields(text, first, into);
    } else if (!parseKeyed(text, ':', into)) {
        parseAlternating(text, into);
    }
}

void parseColonFields(Text text, Fields& into)
{
    parseKeyed(text, ':', into);
}

bool parseSyscallArguments(Text text, Fields& into)
{
    const size_t before = into.size();
    if (!parseKeyed(text, ':', into))
        return text.empty();
    // New kernels show what a pointer points to, as "(ab:cd:ef)".
    const auto isData = [&](const ParsedField& field) {
        return field.name.end() + 1 < text.end() && !isBlank(field.name.end()[1]);
    };
    into.erase(std::remove_if(into.begin() + static_cast<ptrdiff_t>(before), into.end(), isData), into.end());
    // Where openat has its flags in words, its numbers are written as in C.
    const int base = contains(text, ", flags: O_") ? 0 : 16;
    for (ParsedField& field : std::span(into).subspan(before)) {
        Text value = trimmed({field.name.end() + 1, text.end()});
        const Text digits = takeWhile(value, isWordCharacter);
        if (const auto number = numberInBase(digits, base))
            field = {field.name, Kind::Unsigned, static_cast<int64_t>(*number)};
    }
    return true;
}

std::optional<int64_t> takeDevice(Text& text)
{
    constexpr int kMinorBits = 20;
    Text rest = text;
    const auto major = smallDecimalOf(takeDigits(rest));
    const auto minor = take(rest, ",") || take(rest, ":") ? smallDecimalOf(takeDigits(rest)) : std::nullopt;
    if (!major || !minor)
        return std::nullopt;
    text = rest;
    return int64_t{*major} << kMinorBits | *minor;
}

} // namespace tracefin::text
