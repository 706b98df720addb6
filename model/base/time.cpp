#include "model/base/time.h"

#include "model/base/text.h"

#include <fmt/core.h>

#include <array>

namespace tracefin {
namespace {

struct Unit {
    std::string_view name;
    int64_t nanoseconds;
};
constexpr int64_t kSecond = 1'000'000'000;
// "s" is last because the others end in it.
constexpr std::array<Unit, 6> kUnits{
    {{"ns", 1}, {"us", 1'000}, {"µs", 1'000}, {"μs", 1'000}, {"ms", 1'000'000}, {"s", kSecond}}};

/// Unsigned, which leaves room for rounding the longest duration.
uint64_t magnitudeOf(Duration duration)
{
    const auto bits = static_cast<uint64_t>(nanos(duration));
    return duration < 0ns ? 0 - bits : bits;
}

} // namespace

std::string formatSeconds(Duration time, int decimals)
{
    uint64_t step = 1;
    for (int dropped = decimals; dropped < 9; ++dropped)
        step *= 10;
    const uint64_t steps = (magnitudeOf(time) + step / 2) / step;
    const uint64_t perSecond = kSecond / step;
    const char* sign = time < 0ns ? "-" : "";
    if (decimals == 0)
        return fmt::format("{}{}", sign, steps);
    return fmt::format("{}{}.{:0{}}", sign, steps / perSecond, steps % perSecond, decimals);
}

std::string formatSeconds(Timestamp time, int decimals)
{
    return formatSeconds(time.time_since_epoch(), decimals);
}

std::string formatDuration(Duration duration)
{
    const uint64_t size = magnitudeOf(duration);
    if (size < magnitudeOf(1us))
        return fmt::format("{} ns", nanos(duration));
    if (size < magnitudeOf(1ms))
        return fmt::format("{:.3f} µs", share(duration, 1us));
    if (size < magnitudeOf(1s))
        return fmt::format("{:.3f} ms", share(duration, 1ms));
    return formatSeconds(duration, 3) + " s";
}

std::optional<Duration> parseDuration(std::string_view text)
{
    text = trimmed(text);
    int64_t unit = kSecond;
    if (const auto found = std::ranges::find_if(kUnits, [&](Unit each) { return text.ends_with(each.name); });
        found != kUnits.end()) {
        unit = found->nanoseconds;
        text = trimmed(text.substr(0, text.size() - found->name.size()));
    }
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative ? 1 : 0);
    if (text.empty() || text == ".")
        return std::nullopt;

    const size_t point = std::min(text.find('.'), text.size());
    int64_t total = 0;
    int64_t place = unit;
    for (size_t at = 0; at < text.size(); ++at) {
        if (at == point)
            continue;
        if (!isDigit(text[at]) || (at < point && total > nanos(kMaxTime) / 10))
            return std::nullopt;
        if (at < point)
            total *= 10;
        else
            place /= 10;
        total += (text[at] - '0') * place;
    }
    return Duration(negative ? -total : total);
}

std::optional<Timestamp> parseTime(std::string_view text, Timestamp origin)
{
    text = trimmed(text);
    const bool relative = text.starts_with('+');
    const auto amount = parseDuration(text.substr(relative ? 1 : 0));
    if (!amount)
        return std::nullopt;
    return std::clamp((relative ? origin : Timestamp{}) + *amount, kMinTime, kMaxTime);
}

} // namespace tracefin
