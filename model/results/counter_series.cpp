#include "model/results/counter_series.h"

#include "model/store/cache_file.h"

#include <fmt/core.h>

#include <cmath>

namespace tracefin {
namespace {

constexpr size_t kExtentsPerRun = 16;

} // namespace

void CounterSeries::append(Timestamp time, double value)
{
    if (!std::isfinite(value))
        return;
    m_times.push_back(time);
    m_values.push_back(value);
    for (size_t level = 0, run = kExtentsPerRun; (size() & (run - 1)) == 0; ++level, run *= kExtentsPerRun) {
        m_levels.resize(std::max(m_levels.size(), level + 1));
        // Leaving out one sample keeps `extent` from using the entry that is being made.
        Extent whole = extent(size() - run, size() - 1);
        whole.add({value, value});
        m_levels[level].push_back(whole);
    }
}

size_t CounterSeries::countBefore(Timestamp time) const
{
    return static_cast<size_t>(std::ranges::lower_bound(times(), time) - times().begin());
}

std::optional<double> CounterSeries::valueAt(Timestamp time) const
{
    const size_t count = countBefore(time + 1ns);
    return count ? std::optional(value(count - 1)) : std::nullopt;
}

CounterSeries::Extent CounterSeries::extent(size_t first, size_t end) const
{
    Extent result;
    for (size_t height = 0; first < end; ++height, first /= kExtentsPerRun, end /= kExtentsPerRun) {
        const auto add = [&](size_t index) {
            result.add(height == 0 ? Extent{value(index), value(index)} : level(height - 1)[index]);
        };
        while (first < end && first % kExtentsPerRun != 0)
            add(first++);
        while (first < end && end % kExtentsPerRun != 0)
            add(--end);
    }
    return result;
}

void CounterSeries::save(CacheWriter& writer) const
{
    const auto add = [&](const auto& items) {
        writer(writer.addData(items.data(), std::span(items).size_bytes()), items.size());
    };
    writer(name, unit, m_levels.size());
    add(m_times);
    add(m_values);
    std::ranges::for_each(m_levels, add);
}

void CounterSeries::load(CacheReader& reader)
{
    const auto take = [&]<typename Item>(std::span<const Item>& items) {
        uint64_t place = 0;
        size_t count = 0;
        reader(place, count);
        items = reader.dataAt<Item>(place, count);
    };
    size_t levelCount = 0;
    reader(name, unit, levelCount);
    Stored stored{reader.mapping()};
    take(stored.times);
    take(stored.values);
    stored.levels.resize(levelCount);
    std::ranges::for_each(stored.levels, take);
    m_stored = std::make_shared<const Stored>(std::move(stored));
}

std::string CounterSeries::format(double value) const
{
    std::string prefix;
    const bool inThousands = unit == "kHz";
    const std::string base = unit.substr(inThousands ? 1 : 0);
    if (base == "Hz" || base == "B") {
        value *= inThousands ? 1000 : 1;
        for (const char next : {'k', 'M', 'G', 'T'}) {
            if (std::abs(value) >= 1000) {
                value /= 1000;
                prefix = next;
            }
        }
    }
    const std::string number =
        value == std::floor(value) ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value);
    return unit.empty() ? number : fmt::format("{} {}{}", number, prefix, base);
}

} // namespace tracefin
