#include "plugins/shared/bus_statistics.h"

#include "model/base/statistics.h"
#include "model/query/outliers.h"

#include <numeric>

namespace tracefin::bus {
namespace {

Duration scaledUp(Duration duration, uint32_t fromLength, uint32_t toLength)
{
    return scaled(duration, static_cast<double>(toLength) / std::max(fromLength, 1U));
}

} // namespace

UsualDurations::UsualDurations(std::map<uint32_t, std::vector<Duration>> byLength)
{
    // Rare lengths are judged together, each scaled up to the longest of them.
    std::vector<std::pair<uint32_t, Duration>> rare;
    for (auto& [length, durations] : byLength) {
        if (durations.size() < kFewestForHabit) {
            for (const Duration duration : durations)
                rare.emplace_back(length, duration);
            if (rare.size() < kFewestForHabit)
                continue;
            durations.clear();
            for (const auto& [shorter, duration] : rare)
                durations.push_back(scaledUp(duration, shorter, length));
        }
        rare.clear();
        m_byLength[length] = percentile(durations, 50);
    }
}

std::optional<Duration> UsualDurations::of(uint32_t length) const
{
    if (const auto longer = m_byLength.lower_bound(length); longer != m_byLength.end())
        return longer->second;
    if (m_byLength.empty())
        return std::nullopt;
    const auto& [longest, duration] = *m_byLength.rbegin();
    return scaledUp(duration, longest, length);
}

void Tally::add(size_t index, TimeRange range, bool hasDuration)
{
    if (transfers++ > 0)
        gaps.push_back(std::max(range.start - extent.end, 0ns));
    extent = {std::min(extent.start, range.start), std::max(extent.end, range.end)};
    if (!hasDuration)
        return;
    addUp(busy, durations.emplace_back(range.length()));
    if (!slowest || range.length() > m_longest) {
        slowest = index;
        m_longest = range.length();
    }
}

void Tally::beat(Timestamp time)
{
    if (const auto last = std::exchange(m_lastBeat, time))
        intervals.push_back(time - *last);
}

Value Tally::bytesPerSecond() const
{
    return extent.empty() ? Value()
                          : std::round(1e3 * static_cast<double>(bytes) / share(extent.length(), 1s)) / 1e3;
}

Value Tally::busyPercent() const
{
    return extent.empty() || durations.empty() ? Value()
                                               : std::round(1e4 * share(busy, extent.length())) / 1e2;
}

Value Tally::jitter() const
{
    if (intervals.size() < 2)
        return {};
    const double mean = share(std::reduce(intervals.begin(), intervals.end()), Duration(intervals.size()));
    double squares = 0;
    for (const Duration interval : intervals)
        squares += std::pow(static_cast<double>(nanos(interval)) - mean, 2);
    return static_cast<int64_t>(std::round(std::sqrt(squares / static_cast<double>(intervals.size()))));
}

Value rank(std::vector<Duration>& values, double percent)
{
    return values.empty() ? Value() : Value(nanos(percentile(values, percent)));
}

void addDurationColumns(std::vector<Column>& columns)
{
    columns.insert(columns.end(), {{"total_ns", "Total", Column::Length},
                                   {"min_ns", "Minimum", Column::Length},
                                   {"median_ns", "Median", Column::Length},
                                   {"p99_ns", "99%", Column::Length},
                                   {"max_ns", "Maximum", Column::Length}});
}

void addDurationCells(std::vector<Value>& cells, std::vector<Duration>& durations)
{
    Duration total{};
    for (const Duration duration : durations)
        addUp(total, duration);
    cells.emplace_back(nanos(total));
    for (const double percent : {0, 50, 99, 100})
        cells.push_back(rank(durations, percent));
}

} // namespace tracefin::bus
