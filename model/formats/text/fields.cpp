#include "model/formats/text/fields.h"

#include "model/formats/common/event_writer.h"

#include <array>
#include <charconv>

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
    if (!parseKeyed(text, '=', into) && !parseKeyed(text, ':', into))
        parseAlternating(text, into);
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
    for (size_t index = before; index < into.size(); ++index) {
        ParsedField& field = into[index];
        Text value = text.substr(static_cast<size_t>(field.name.end() - text.begin()) + 1);
        skipBlanks(value);
        if (const auto number = takeHex(value); number && (value.empty() || !isWordCharacter(value[0])))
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
