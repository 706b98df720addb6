#pragma once

// What the plugins for buses count and compare.

#include "model/results/table.h"

#include <queue>

namespace tracefin::bus {

/// How long a device's transfers take as a rule, by their length in bytes.
class UsualDurations {
public:
    UsualDurations() = default;
    explicit UsualDurations(std::map<uint32_t, std::vector<Duration>> byLength);

    /// It errs towards the long side. Nothing if there are too few transfers to say.
    std::optional<Duration> of(uint32_t length) const;

private:
    std::map<uint32_t, Duration> m_byLength;
};

/// The statistics of one device's transfers, which are added in time order.
struct Tally {
    int64_t transfers = 0;
    int64_t bytes = 0;
    int64_t txBytes = 0;
    int64_t rxBytes = 0;
    TimeRange extent{kMaxTime, kMinTime};
    Duration busy{};
    std::vector<Duration> durations;
    std::vector<Duration> gaps;
    std::vector<Duration> intervals;
    /// The caller's index of the longest.
    std::optional<size_t> slowest;

    /// Only what `hasDuration` counts in the statistics of durations.
    void add(size_t index, TimeRange range, bool hasDuration);
    /// Counts towards the period.
    void beat(Timestamp time);

    Value bytesPerSecond() const;
    Value busyPercent() const;
    Value jitter() const;

private:
    std::optional<Timestamp> m_lastBeat;
    Duration m_longest{};
};

inline Value lengthOf(std::optional<TimeRange> range)
{
    return range ? Value(nanos(range->length())) : Value();
}

/// A percentile as a cell; absent if there are no values.
Value rank(std::vector<Duration>& values, double percent);
/// Appends `total_ns`, `min_ns`, `median_ns`, `p99_ns` and `max_ns`.
void addDurationColumns(std::vector<Column>& columns);
void addDurationCells(std::vector<Value>& cells, std::vector<Duration>& durations);

/// The items that start within `range`. They are in time order, and have a `time()`.
template <typename Item>
std::span<const Item> startingIn(const std::vector<Item>& items, TimeRange range)
{
    const auto from = [&](Timestamp time) { return std::ranges::lower_bound(items, time, {}, &Item::time); };
    return {from(range.start), from(std::max(range.start, range.end))};
}

/// Calls `visit(owner, index)` for those items of all owners, in time order.
template <typename Owners, typename ItemsOf, typename Visit>
void forEachInOrder(const Owners& owners, const ItemsOf& itemsOf, TimeRange range, const Visit& visit)
{
    using Next = std::tuple<Timestamp, size_t, size_t>; // Time, owner, item.
    std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
    const auto offer = [&](size_t owner, size_t index) {
        if (const auto& items = std::invoke(itemsOf, owners[owner]);
            index < items.size() && items[index].time() < range.end)
            queue.emplace(items[index].time(), owner, index);
    };
    for (size_t owner = 0; owner < owners.size(); ++owner) {
        const auto& items = std::invoke(itemsOf, owners[owner]);
        offer(owner, static_cast<size_t>(startingIn(items, range).data() - items.data()));
    }
    while (!queue.empty()) {
        const auto [time, owner, index] = queue.top();
        queue.pop();
        visit(owners[owner], index);
        offer(owner, index + 1);
    }
}

} // namespace tracefin::bus
