#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracefin {

constexpr bool isDigit(char c)
{
    return c >= '0' && c <= '9';
}
constexpr bool isWordCharacter(char c)
{
    return isDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::string_view trimmed(std::string_view text);
/// Removes and returns what precedes the first `separator`, or all of `text`. The separator goes too.
std::string_view takeUntil(std::string_view& text, char separator);
/// What follows the first `key` in `text`; empty if there is none.
std::string_view after(std::string_view text, std::string_view key);

/// All of `text` as a decimal or 0x number. Values past 2^63 wrap, as kernel addresses must.
std::optional<int64_t> parseInteger(std::string_view text);
/// The number that `text` starts with, after any blanks.
std::optional<int64_t> leadingInteger(std::string_view text);

bool matchesGlob(const std::string& pattern, std::string_view text);
/// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> nearestWord(std::string_view word, const std::vector<std::string>& candidates);

/// "1,234,567"
std::string withCommas(int64_t number);
/// "1 event", "2,000 events"
std::string counted(int64_t number, std::string_view noun);

/// Replaces bytes that are not UTF-8 with U+FFFD.
std::string validUtf8(std::string_view text);

// Text from a trace must not drive a terminal, reorder a line or break a file. The functions below see to
// that. By *controls* they mean C0, DEL and C1, the marks of writing direction, U+2028, U+2029, U+FFFE and
// U+FFFF.

/// Valid UTF-8 on one line, with controls as \n, \x1b or \u202e.
std::string printable(std::string_view text);
/// Replaces the controls from `start` on with question marks, apart from tabs and line feeds. All else stays.
void maskControls(std::string& text, size_t start);
/// The same JSON, with the controls that its strings may hold as escapes.
std::string printableJson(std::string_view json);
void appendJsonString(std::string& out, std::string_view text);
/// Escapes controls, but for tabs and line ends. It also defuses what a spreadsheet would run as a formula.
void appendCsvText(std::string& out, std::string_view text);

} // namespace tracefin
