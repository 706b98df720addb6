#pragma once

#include "model/formats/text/scan.h"

#include <vector>

namespace tracefin {
class EventWriter;
}

namespace tracefin::text {

/// One value that was found in an event's text.
struct ParsedField {
    enum class Kind : uint8_t {
        Signed,
        Unsigned,
        Address,
        /// `number` holds the bits of a double.
        Real,
        String,
        /// `text` is hexadecimal numbers with anything between them.
        Bytes,
        Words,
    };

    Text name;
    Kind kind = Kind::Signed;
    int64_t number = 0;
    Text text;

    bool isInteger() const { return kind <= Kind::Address; }
};

using Fields = std::vector<ParsedField>;

const ParsedField* findField(const Fields& fields, Text name);
void writeFields(const Fields& fields, EventWriter& out);

/// Finds the fields of an event that has no Pattern, in whichever of the usual styles it is written:
/// "a=1 b=two words", "a: 1, b: 2" or "a 1 b 2".
void parseLooseFields(Text text, Fields& into);
/// The second of those styles alone.
void parseColonFields(Text text, Fields& into);
/// A number if the value looks like one.
ParsedField guessField(Text name, Text value);
/// "fd: 3, buf: 7ffe0bab", all in hexadecimal but for the openat of new kernels.
bool parseSyscallArguments(Text text, Fields& into);

/// "254,16" as the kernel's dev_t.
std::optional<int64_t> takeDevice(Text& text);

} // namespace tracefin::text
