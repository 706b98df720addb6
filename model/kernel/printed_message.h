#pragma once

// Finds the fields in a line of trace_printk or a marker. A number is named by the word before it: `level` in
// "level=3", and `err` in "err -16 us". A run of other words is a text that its first word names: `zone` in
// "zone board inlet temp 61".

#include "model/base/value.h"

#include <span>

namespace tracefin {

/// Where printf has put one of its arguments.
struct PrintedArgument {
    size_t start = 0;
    size_t end = 0;
    Value value;
};

struct PrintedField {
    /// What a word says of the base in which its series is printed. %x leaves no mark on "10".
    enum Hint : uint8_t { HasHexLetter = 1, StartsWithDigit = 2, IsNotHex = 4 };

    std::string name;
    Value value;
    /// What it is if its series is in hexadecimal.
    std::optional<uint64_t> asHex;
    uint8_t hints = 0;
};

struct PrintedMessage {
    /// The function that printed it.
    std::string source;
    std::string text;
    /// The length of the words before its first value, which tell one function's messages apart.
    size_t openingLength = 0;
    std::vector<PrintedField> fields;

    std::string_view opening() const { return std::string_view(text).substr(0, openingLength); }
    const PrintedField* find(std::string_view name) const;
    /// Fills in the fields from the text. `arguments`, in their order, are believed over the words.
    void parse(std::span<const PrintedArgument> arguments = {});
};

/// Whether it starts like "B|12|name", as Android's markers do.
constexpr bool isAtraceMarker(std::string_view text)
{
    return text == "E" || (text.size() >= 2 && text[1] == '|' && text[0] >= 'A' && text[0] <= 'Z');
}

/// All of `word` as a decimal, real or 0x number; absent if it is none.
Value numberInWord(std::string_view word);
/// All of `word` as hexadecimal, with or without 0x.
std::optional<uint64_t> hexInWord(std::string_view word);
/// Signed if it fits, so that equal numbers are equal values.
Value unsignedValue(uint64_t number);

} // namespace tracefin
