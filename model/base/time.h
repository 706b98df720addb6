#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tracefin {

using namespace std::chrono_literals;

struct TraceClock;
using Duration = std::chrono::duration<int64_t, std::nano>;
using Timestamp = std::chrono::time_point<TraceClock, Duration>;

constexpr Timestamp timestamp(int64_t nanoseconds)
{
    return Timestamp(Duration(nanoseconds));
}
constexpr int64_t nanos(Timestamp time)
{
    return time.time_since_epoch().count();
}
constexpr int64_t nanos(Duration duration)
{
    return duration.count();
}
constexpr double share(Duration part, Duration whole)
{
    return static_cast<double>(nanos(part)) / static_cast<double>(std::max(nanos(whole), int64_t{1}));
}
constexpr Duration scaled(Duration duration, double factor)
{
    return Duration(
        static_cast<int64_t>(std::clamp(static_cast<double>(nanos(duration)) * factor, -4e18, 4e18)));
}

/// Stops at the largest number instead of overflowing. Things that overlap in time can add up to more than
/// the 292 years that fit, once their times are damaged.
constexpr void addUp(int64_t& total, int64_t part)
{
    if (__builtin_add_overflow(total, part, &total)) [[unlikely]]
        total = part < 0 ? -INT64_MAX : INT64_MAX;
}
constexpr void addUp(Duration& total, Duration part)
{
    int64_t sum = nanos(total);
    addUp(sum, nanos(part));
    total = Duration(sum);
}

/// Every event lies strictly between these, so that no difference of two times overflows.
constexpr Timestamp kMinTime = timestamp(-4'000'000'000'000'000'000);
constexpr Timestamp kMaxTime = timestamp(4'000'000'000'000'000'000);
/// Their names in version 1 of the plugin API.
constexpr Timestamp kDawn = kMinTime, kDusk = kMaxTime;

/// From `start` up to, but without, `end`. The default is all time.
struct TimeRange {
    Timestamp start = kMinTime;
    Timestamp end = kMaxTime;

    constexpr Duration length() const { return end - start; }
    constexpr bool empty() const { return end <= start; }
    constexpr bool contains(Timestamp time) const { return start <= time && time < end; }
    constexpr bool overlaps(TimeRange other) const { return start < other.end && other.start < end; }
    constexpr TimeRange shifted(Duration by) const { return {start + by, end + by}; }
    constexpr TimeRange clippedTo(TimeRange other) const
    {
        const Timestamp from = std::max(start, other.start);
        return {from, std::max(from, std::min(end, other.end))};
    }
    bool operator==(const TimeRange&) const = default;
};

/// Seconds with `decimals` (0 to 9) decimals, rounded: "14802.005293".
std::string formatSeconds(Duration time, int decimals = 9);
std::string formatSeconds(Timestamp time, int decimals = 9);
/// In the unit that reads best: "20.022 ms", "412 ns".
std::string formatDuration(Duration duration);

/// A number with a unit (ns, us, µs, ms, s), or seconds without one. Exact: no floating point is involved.
std::optional<Duration> parseDuration(std::string_view text);
/// Seconds on the trace's clock, or "+DURATION" from `origin`.
std::optional<Timestamp> parseTime(std::string_view text, Timestamp origin);

} // namespace tracefin
