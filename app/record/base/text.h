#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracefin::record {

using Duration = std::chrono::nanoseconds;
using Strings = std::vector<std::string>;

// Empty pieces are left out.
Strings split(std::string_view text, std::string_view separators = " \t\n");
std::string join(const Strings& pieces, std::string_view separator);
bool contains(const Strings& list, std::string_view item);
bool matchesGlob(const std::string& pattern, const std::string& text);

// The whole of `text` as a decimal number.
std::optional<uint64_t> parseCount(std::string_view text);
// The decimal number that follows the first `label` in `text`, and any blanks.
std::optional<uint64_t> countAfter(std::string_view text, std::string_view label);

// "500us", "1.5ms", "2s", "10min", "1h". A bare number is seconds.
std::optional<Duration> parseDuration(std::string_view text);
std::string formatDuration(Duration duration);
std::string formatBytes(uint64_t bytes);

// Up to three of `candidates` that look most like `name`, the likeliest first.
// A candidate "system:event" is also compared by each of its halves.
Strings nearestNames(std::string_view name, const Strings& candidates);

} // namespace tracefin::record
