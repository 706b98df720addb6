#pragma once

#include "model/formats/text/fields.h"

namespace tracefin::text {

/// Undoes an event's `print fmt`. In "irq={irq} name={name:s}", each pair of braces is a field and how it is
/// written:
///
///     (nothing)  an integer               s      any text, as short as lets the rest match
///     x          hexadecimal              w      the same without blanks
///     p          a pointer                v      a symbol, or else an address
///     dev        "254,16"                 state  a task's state, as letters or as a number
///     seconds    "1.5", as nanoseconds    bytes  "9f-00"
///     no|yes     the index of the word    words  "e7, 3c"
///     +A|B|C     "A|C" as bits 0 and 2; other words add nothing
///
/// A field without a name is passed over. Because all of a line must match, a task may be named "a pid=7".
class Pattern {
public:
    /// The pattern keeps pointing into `source`.
    Pattern(const char* source); // NOLINT(google-explicit-constructor): tables of patterns read better so.

    /// Adds the fields if `text` matches. With `rest`, it may go on after a blank, as vendors' events do.
    bool match(Text text, Fields& into, Text* rest = nullptr) const;
    /// The names of the fields that are integers.
    std::vector<Text> integerFields() const;

private:
    enum class Form : uint8_t {
        Integer,
        Hex,
        Pointer,
        Device,
        Seconds,
        State,
        Choice,
        String,
        Word,
        Symbol,
        Bytes,
        Words
    };
    struct Step {
        Text name;
        Form form = Form::Integer;
        Text choices;
        /// What comes after the value.
        Text literal;
    };

    bool matchFrom(size_t first, Text text, Fields& into, Text* rest) const;
    bool matchText(size_t index, Text text, Fields& into, Text* rest) const;
    static bool takeNumber(const Step& step, Text& text, int64_t& number);

    Text m_start;
    std::vector<Step> m_steps;
};

} // namespace tracefin::text
