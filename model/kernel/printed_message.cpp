#include "model/kernel/printed_message.h"

#include "model/base/text.h"

#include <algorithm>
#include <charconv>

namespace tracefin {
namespace {

constexpr size_t kMostPrintedFields = 64;
constexpr size_t kLongestKey = 64;

bool startsName(std::string_view word)
{
    return !word.empty() && isWordCharacter(word[0]) && !isDigit(word[0]);
}

bool isPrintedUnit(std::string_view text)
{
    constexpr std::string_view kUnits = " % ns us µs ms s sec Hz kHz KHz MHz GHz B kB KB KiB MB MiB GB GiB k "
                                        "K M V mV uV A mA uA W mW uW C mC "
                                        "°C F dB dBm rpm bps kbps Mbps ppm ppb bytes bits ";
    return !text.empty() && kUnits.find(' ' + std::string(text) + ' ') != std::string_view::npos;
}

/// The kernel prints pointers without "0x", but at full width.
bool isPrintedPointer(std::string_view word)
{
    return word.size() == 16 && (word[0] == '0' || !std::ranges::all_of(word, isDigit));
}

PrintedField fieldOfWord(std::string_view word)
{
    PrintedField field{.value = numberInWord(word)};
    const auto hex = word.starts_with("0x") ? std::nullopt : hexInWord(word);
    if (hex && isPrintedPointer(word))
        return {.value = unsignedValue(*hex)};
    if (const size_t unit = word.find_first_not_of("+-0123456789."); !numberIn(field.value) && unit > 0 &&
                                                                     unit != std::string_view::npos &&
                                                                     isPrintedUnit(word.substr(unit)))
        field.value = numberInWord(word.substr(0, unit));
    field.asHex = hex;
    if (!hex) {
        field.hints = numberIn(field.value) && !word.starts_with("0x") ? PrintedField::IsNotHex : 0;
        return field;
    }
    field.hints = static_cast<uint8_t>((isDigit(word[0]) ? PrintedField::StartsWithDigit : 0) |
                                       (numberIn(field.value) ? 0 : PrintedField::HasHexLetter));
    // "9a" is no word, but "add" may be.
    if (!numberIn(field.value))
        field.value = isDigit(word[0]) ? unsignedValue(*hex) : Value(std::string(word));
    return field;
}

class MessageParser {
public:
    MessageParser(PrintedMessage& message, std::span<const PrintedArgument> arguments)
        : m_message(message), m_text(message.text), m_arguments(arguments)
    {
    }

    void run()
    {
        m_message.openingLength = std::string::npos;
        m_message.fields.reserve(4);
        for (size_t at = 0; at < m_text.size() && m_message.fields.size() < kMostPrintedFields;) {
            size_t end = at;
            while (end < m_text.size() && !separates(at, end))
                ++end;
            std::string_view word = m_text.substr(at, end - at);
            word = word.substr(0, word.find_last_not_of(".!?") + 1);
            if (!word.empty())
                takeWord(word);
            if (end < m_text.size() && (m_text[end] == ',' || m_text[end] == ';'))
                closeRun();
            at = end + 1;
        }
        closeRun();
        m_message.openingLength = std::min(m_message.openingLength, m_text.size());
    }

private:
    /// Times, addresses, paths and the names of tasks keep their colons and slashes.
    bool separates(size_t wordStart, size_t at) const
    {
        if (isWordCharacter(m_text[at]))
            return false;
        const char next = at + 1 < m_text.size() ? m_text[at + 1] : ' ';
        if (m_text[at] == ':') {
            const std::string_view word = m_text.substr(wordStart, at - wordStart);
            const bool isKey = startsName(word) && word.size() <= kLongestKey &&
                               std::ranges::all_of(word, isWordCharacter) &&
                               !(word.size() == 2 && hexInWord(word)) &&
                               !m_text.substr(0, wordStart).ends_with('=');
            return next == ' ' || isKey;
        }
        if (m_text[at] == '/')
            return isDigit(m_text[wordStart]) && isDigit(next);
        return std::string_view(" \t\r\n=,;()[]{}<>|\"'#@").find(m_text[at]) != std::string_view::npos;
    }

    size_t startOf(std::string_view word) const { return static_cast<size_t>(word.data() - m_text.data()); }
    size_t endOf(std::string_view word) const { return startOf(word) + word.size(); }

    void takeWord(std::string_view word)
    {
        if (takeArguments(word))
            return;
        const std::string_view rest = trimmed(m_text.substr(endOf(word)));
        const bool isKey = startsName(word) && (rest.starts_with('=') || rest.starts_with(':'));
        const bool isAssigned = trimmed(m_text.substr(0, startOf(word))).ends_with('=');
        if (PrintedField field = isKey ? PrintedField() : fieldOfWord(word);
            numberIn(field.value) || (isAssigned && field.asHex))
            return addValue(std::move(field), startOf(word));
        if (isKey) {
            closeRun();
            if (rest.starts_with('='))
                endOpening(endOf(word));
        }
        m_run.push_back(word);
        m_name = startsName(word) ? word : m_name;
    }

    /// False unless the format has put a number into the word.
    bool takeArguments(std::string_view word)
    {
        std::vector<const PrintedArgument*> numbers;
        for (; !m_arguments.empty() && m_arguments.front().start < endOf(word);
             m_arguments = m_arguments.subspan(1)) {
            if (numberIn(m_arguments.front().value))
                numbers.push_back(&m_arguments.front());
            else if (!m_name.empty())
                addText(m_name, {.value = m_arguments.front().value});
        }
        if (numbers.empty())
            return false;
        // The kernel has no %f, so drivers write "%d.%03d".
        if (Value real = fieldOfWord(word).value; std::holds_alternative<double>(real)) {
            addValue({.value = std::move(real)}, startOf(word));
            return true;
        }
        std::string_view prefix = word.substr(0, std::max(numbers[0]->start, startOf(word)) - startOf(word));
        prefix.remove_suffix(prefix.ends_with("0x") ? 2 : 0);
        prefix = prefix.substr(0, prefix.find_last_not_of("_-.") + 1);
        if (startsName(prefix))
            m_run.push_back(m_name = prefix);
        for (const PrintedArgument* number : numbers)
            addValue({.value = number->value}, startOf(word) + prefix.size());
        m_name = startsName(prefix) ? word : m_name;
        return true;
    }

    void endOpening(size_t at)
    {
        m_message.openingLength =
            std::min(m_message.openingLength, m_text.substr(0, at).find_last_not_of(" \t=:([#") + 1);
    }

    static std::string identifierOf(std::string_view word)
    {
        std::string name(word);
        std::ranges::replace_if(name, std::not_fn(isWordCharacter), '_');
        return name;
    }

    void addValue(PrintedField field, size_t at)
    {
        endOpening(at);
        if (!m_run.empty() && m_run.back().data() == m_name.data())
            m_run.pop_back();
        closeRun();
        const std::string name = m_name.empty() ? "value" : identifierOf(m_name);
        std::erase_if(m_message.fields, [&](const PrintedField& each) {
            return each.name == name && !numberIn(each.value) && !each.asHex;
        });
        field.name = name;
        for (int count = 2; m_message.find(field.name); ++count)
            field.name = name + '_' + std::to_string(count);
        m_message.fields.push_back(std::move(field));
    }

    void addText(std::string_view name, PrintedField field)
    {
        field.name = identifierOf(name);
        if (startsName(name) && !m_message.find(field.name))
            m_message.fields.push_back(std::move(field));
    }

    void closeRun()
    {
        if (m_run.size() >= 2) {
            if (PrintedField last = fieldOfWord(m_run.back()); last.asHex)
                addText(m_run[m_run.size() - 2], std::move(last));
            addText(m_run[0], {.value = std::string(m_run[1].begin(), m_run.back().end())});
        }
        m_run.clear();
    }

    PrintedMessage& m_message;
    std::string_view m_text;
    /// Those that are still to come.
    std::span<const PrintedArgument> m_arguments;
    /// The words since the last value, key or comma.
    std::vector<std::string_view> m_run;
    /// Of the next value.
    std::string_view m_name;
};

} // namespace

const PrintedField* PrintedMessage::find(std::string_view name) const
{
    const auto found = std::ranges::find(fields, name, &PrintedField::name);
    return found == fields.end() ? nullptr : &*found;
}

void PrintedMessage::parse(std::span<const PrintedArgument> arguments)
{
    MessageParser(*this, arguments).run();
}

Value unsignedValue(uint64_t number)
{
    return number > INT64_MAX ? Value(number) : Value(static_cast<int64_t>(number));
}

std::optional<uint64_t> hexInWord(std::string_view word)
{
    word.remove_prefix(word.starts_with("0x") || word.starts_with("0X") ? 2 : 0);
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), number, 16);
    return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

Value numberInWord(std::string_view word)
{
    if (word.starts_with("0x") || word.starts_with("0X")) {
        const auto number = hexInWord(word);
        return number ? unsignedValue(*number) : Value();
    }
    word.remove_prefix(word.starts_with('+') ? 1 : 0);
    if (word.empty() || !isDigit(word.back()))
        return {};
    const auto reads = [&](auto& number, auto... format) {
        const auto [end, error] = std::from_chars(word.begin(), word.end(), number, format...);
        return error == std::errc() && end == word.end();
    };
    if (int64_t number = 0; reads(number))
        return number;
    if (uint64_t number = 0; reads(number))
        return number;
    double real = 0;
    return reads(real, std::chars_format::fixed) ? Value(real) : Value();
}

} // namespace tracefin
