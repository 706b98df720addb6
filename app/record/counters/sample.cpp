#include "counters/sample.h"

#include "base/text.h"

#include <algorithm>
#include <charconv>

namespace tracefin::record {
namespace {

constexpr std::string_view kDigits = "0123456789";

size_t endOfDigits(std::string_view text, size_t from)
{
    return std::min(text.find_first_not_of(kDigits, from), text.size());
}

std::optional<std::string> leadingNumber(std::string_view text)
{
    if (uint64_t value = 0;
        text.starts_with("0x") && std::from_chars(text.begin() + 2, text.end(), value, 16).ec == std::errc())
        return std::to_string(value);

    const size_t start = text.starts_with('-') ? 1 : 0;
    size_t end = endOfDigits(text, start);
    if (end == start)
        return std::nullopt;
    if (text.substr(end).starts_with('.') && endOfDigits(text, end + 1) > end + 1)
        end = endOfDigits(text, end + 1);
    return std::string(text.substr(0, end));
}

// Digits inside a word, as in "cpu0", are no value.
std::optional<Sample> parseLine(const std::string& line)
{
    Strings before;
    for (const std::string& word : split(line, " \t\r:=[]+")) {
        if (auto number = leadingNumber(word))
            return Sample{join(before, "_"), std::move(*number)};
        before.push_back(word);
    }
    return std::nullopt;
}

} // namespace

std::vector<Sample> parseSamples(std::string_view text)
{
    const Strings lines = split(text, "\n");
    std::vector<Sample> samples;
    for (const std::string& line : lines) {
        std::optional<Sample> sample = parseLine(line);
        if (!sample)
            continue;
        if (lines.size() == 1 || (samples.empty() && sample->key.empty()))
            return {{"", sample->value}};
        // Where a key repeats, the first line has it.
        if (!sample->key.empty() && std::ranges::find(samples, sample->key, &Sample::key) == samples.end())
            samples.push_back(std::move(*sample));
    }
    return samples;
}

} // namespace tracefin::record
