#include "model/formats/text/pattern.h"

#include "model/base/byte_search.h"
#include "model/kernel/task_state.h"

namespace tracefin::text {
namespace {

using Kind = ParsedField::Kind;

/// Before its random numbers are ready, the kernel prints "(ptrval)" for every pointer. Old ones pad
/// "(null)".
std::optional<int64_t> takeOddPointer(Text& text)
{
    skipBlanks(text);
    if (const size_t close = text.starts_with('(') ? text.find(')') : Text::npos; close != Text::npos) {
        text.remove_prefix(close + 1);
        return 0;
    }
    return takeHex(text);
}

std::optional<int64_t> takeState(Text& text)
{
    const auto number = takeInteger(text);
    return number ? number : TaskStateCode::currentValueOf(takeToken(text));
}

std::optional<int64_t> takeBits(Text& text, Text names)
{
    if (const auto number = takeInteger(text))
        return number;
    int64_t bits = 0;
    do {
        const Text word = takeIdentifier(text);
        Text rest = names;
        for (int64_t bit = 1; !rest.empty(); bit *= 2) {
            bits |= takeIdentifier(rest) == word ? bit : 0;
            take(rest, "|");
        }
    } while (take(text, "|"));
    return bits;
}

std::optional<int64_t> takeChoice(Text& text, Text choices)
{
    if (take(choices, "+"))
        return takeBits(text, choices);
    for (int64_t index = 0; !choices.empty(); ++index) {
        if (take(text, takeUntil(choices, '|')))
            return index;
    }
    return takeInteger(text);
}

/// Without the "+0x10/0x40" that an option adds.
ParsedField symbolField(Text name, Text symbol)
{
    if (Text rest = symbol; symbol.starts_with("0x")) {
        if (const auto address = takeHex(rest))
            return {name, Kind::Address, static_cast<int64_t>(*address)};
    }
    return {name, Kind::String, 0,
            takeWhile(symbol, [](char c) { return c != '+' && c != '/' && c != '(' && c != ' '; })};
}

} // namespace

Pattern::Pattern(const char* source)
{
    static const std::map<Text, Form> kForms{
        {"", Form::Integer}, {"x", Form::Hex},           {"p", Form::Pointer},   {"dev", Form::Device},
        {"s", Form::String}, {"seconds", Form::Seconds}, {"state", Form::State}, {"w", Form::Word},
        {"v", Form::Symbol}, {"bytes", Form::Bytes},     {"words", Form::Words}};
    Text rest = source;
    m_start = takeUntil(rest, '{');
    while (!rest.empty()) {
        Text form = takeUntil(rest, '}');
        const Text name = takeUntil(form, ':');
        m_steps.push_back(
            {name, kForms.contains(form) ? kForms.at(form) : Form::Choice, form, takeUntil(rest, '{')});
    }
}

std::vector<Text> Pattern::integerFields() const
{
    std::vector<Text> names;
    for (const Step& step : m_steps) {
        if (step.form < Form::String && !step.name.empty())
            names.push_back(step.name);
    }
    return names;
}

bool Pattern::match(Text text, Fields& into, Text* rest) const
{
    const size_t before = into.size();
    if (take(text, m_start) && matchFrom(0, text, into, rest))
        return true;
    into.resize(before);
    return false;
}

// Not an optional: GCC would merge those of the cases through memory, and stall on reading the result.
[[gnu::always_inline]] inline bool Pattern::takeNumber(const Step& step, Text& text, int64_t& number)
{
    const auto keep = [&](auto found) {
        number = static_cast<int64_t>(found.value_or(0));
        return found.has_value();
    };
    switch (step.form) {
    case Form::Integer:
        skipBlanks(text);
        return keep(takeInteger(text));
    case Form::Hex:
        return keep(takeHex(text));
    case Form::Pointer:
        return text.starts_with('(') || text.starts_with(' ') ? keep(takeOddPointer(text))
                                                              : keep(takeHex(text));
    case Form::Device:
        return keep(takeDevice(text));
    case Form::State:
        return keep(takeState(text));
    case Form::Choice:
        return keep(takeChoice(text, step.choices));
    default:
        const auto time = takeDuration(text, 1s);
        number = nanos(time.value_or(0ns));
        return time.has_value();
    }
}

bool Pattern::matchFrom(size_t first, Text text, Fields& into, Text* rest) const
{
    for (size_t index = first; index < m_steps.size(); ++index) {
        const Step& step = m_steps[index];
        if (step.form >= Form::String)
            return matchText(index, text, into, rest);
        int64_t number = 0;
        if (!takeNumber(step, text, number) || !isSameText(text.substr(0, step.literal.size()), step.literal))
            return false;
        text.remove_prefix(step.literal.size());
        if (!step.name.empty())
            into.push_back({step.name, step.form == Form::Pointer ? Kind::Address : Kind::Signed, number});
    }
    if (!rest)
        return text.empty();
    const bool endsWord = text.empty() || skipBlanks(text) > 0;
    *rest = text;
    return endsWord;
}

bool Pattern::matchText(size_t index, Text text, Fields& into, Text* rest) const
{
    // No name or path is longer. The limit keeps two texts in one pattern from taking quadratic time.
    constexpr size_t kLongest = 4096;
    const Step& step = m_steps[index];
    const size_t before = into.size();
    const Text searched = text.substr(0, kLongest);
    const auto nextEnd = [&](size_t from) {
        return !step.literal.empty() ? searched.find(step.literal, from)
               : from == 0           ? text.size()
                                     : Text::npos;
    };
    for (size_t end = nextEnd(0); end != Text::npos; end = nextEnd(end + 1)) {
        const Text value = text.substr(0, end);
        if (step.form == Form::Word && (value.empty() || contains(value, " ")))
            return false;
        const Kind kind = step.form == Form::Bytes   ? Kind::Bytes
                          : step.form == Form::Words ? Kind::Words
                                                     : Kind::String;
        if (!step.name.empty())
            into.push_back(step.form == Form::Symbol ? symbolField(step.name, value)
                                                     : ParsedField{step.name, kind, 0, value});
        if (matchFrom(index + 1, text.substr(end + step.literal.size()), into, rest))
            return true;
        into.resize(before);
    }
    return false;
}

} // namespace tracefin::text
