#include "base/text.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>

namespace tracefin::record {
namespace {

size_t editDistance(std::string_view from, std::string_view to)
{
    std::vector<size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), size_t{0});
    for (const char letter : from) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i < row.size(); ++i) {
            const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

size_t unlikeness(std::string_view name, std::string_view candidate)
{
    constexpr size_t kFragment = 2;
    size_t least = editDistance(name, candidate);
    for (const std::string& half : split(candidate, ":"))
        least = std::min(least, editDistance(name, half));
    return candidate.find(name) == std::string_view::npos ? least : std::min(least, kFragment);
}

} // namespace

Strings split(std::string_view text, std::string_view separators)
{
    Strings pieces;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find_first_of(separators, start), text.size());
        if (end > start)
            pieces.emplace_back(text.substr(start, end - start));
        start = end + 1;
    }
    return pieces;
}

std::string join(const Strings& pieces, std::string_view separator)
{
    return fmt::to_string(fmt::join(pieces, separator));
}

bool contains(const Strings& list, std::string_view item)
{
    return std::ranges::find(list, item) != list.end();
}

bool matchesGlob(const std::string& pattern, const std::string& text)
{
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::optional<uint64_t> parseCount(std::string_view text)
{
    uint64_t count = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
    return error == std::errc() && end == text.end() ? std::optional(count) : std::nullopt;
}

std::optional<uint64_t> countAfter(std::string_view text, std::string_view label)
{
    const size_t at = text.find(label);
    if (at == std::string_view::npos)
        return std::nullopt;
    text.remove_prefix(std::min(text.find_first_not_of(" \t", at + label.size()), text.size()));
    return parseCount(text.substr(0, text.find_first_not_of("0123456789")));
}

std::optional<Duration> parseDuration(std::string_view text)
{
    static const std::map<std::string_view, double> kUnits = {{"ns", 1},   {"us", 1e3},   {"µs", 1e3},
                                                              {"ms", 1e6}, {"s", 1e9},    {"", 1e9},
                                                              {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    constexpr double kLongest = 1e18;
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    const auto unit = kUnits.find(std::string_view(end, text.end()));
    if (error != std::errc() || unit == kUnits.end())
        return std::nullopt;
    const double nanoseconds = number * unit->second;
    if (std::isnan(nanoseconds) || nanoseconds < 1 || nanoseconds > kLongest)
        return std::nullopt;
    return Duration(std::llround(nanoseconds));
}

std::string formatDuration(Duration duration)
{
    const auto nanoseconds = static_cast<double>(duration.count());
    if (nanoseconds >= 1e9)
        return fmt::format("{:.3f} s", nanoseconds / 1e9);
    if (nanoseconds >= 1e6)
        return fmt::format("{:.3f} ms", nanoseconds / 1e6);
    return fmt::format("{:.3f} us", nanoseconds / 1e3);
}

std::string formatBytes(uint64_t bytes)
{
    const double kilobytes = static_cast<double>(bytes) / 1024;
    return kilobytes < 1024 ? fmt::format("{:.0f} KB", kilobytes)
                            : fmt::format("{:.1f} MB", kilobytes / 1024);
}

Strings nearestNames(std::string_view name, const Strings& candidates)
{
    constexpr size_t kShown = 3;
    std::multimap<size_t, std::string> ranked;
    for (const std::string& candidate : candidates)
        ranked.emplace(unlikeness(name, candidate), candidate);

    Strings nearest;
    for (auto next = ranked.begin(); next != ranked.end() && nearest.size() < kShown; ++next)
        nearest.push_back(next->second);
    return nearest;
}

} // namespace tracefin::record
