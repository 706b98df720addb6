#include "plugins/shared/bus_lanes.h"

#include "model/base/statistics.h"

namespace tracefin::bus {
namespace {

/// Long enough for several spans, so that their rhythm does not show as noise.
Duration windowFor(const std::vector<Span>& spans, Duration extent)
{
    std::vector<Duration> intervals;
    for (size_t index = 1; index < spans.size(); ++index)
        intervals.push_back(spans[index].start - spans[index - 1].start);
    const int64_t most = std::clamp<int64_t>(std::ssize(spans) / 100, 100, 10'000);
    return std::max<Duration>(std::clamp(scaled(percentile(intervals, 50), 4), extent / most, extent / 10),
                              1us);
}

/// The amount a second, window by window. Each span's amount is spread over its length.
std::shared_ptr<CounterSeries> rateOf(const std::vector<Span>& spans, double (*amountOf)(const Span&))
{
    auto series = std::make_shared<CounterSeries>();
    if (spans.empty())
        return series;
    const TimeRange extent{spans.front().start, std::ranges::max(spans, {}, &Span::end).end()};
    const Duration window = windowFor(spans, extent.length());
    // The last window takes what is left over, since a short one would give a false peak.
    const int64_t count = std::max<int64_t>(extent.length() / window, 1);
    const auto indexAt = [&](Timestamp time) { return std::min((time - extent.start) / window, count - 1); };
    const auto windowAt = [&](int64_t index) {
        return TimeRange{extent.start + index * window,
                         index + 1 == count ? extent.end : extent.start + (index + 1) * window};
    };
    std::vector<double> amounts(static_cast<size_t>(count));
    for (const Span& span : spans) {
        for (int64_t index = indexAt(span.start); index <= indexAt(span.end()); ++index)
            amounts[static_cast<size_t>(index)] +=
                amountOf(span) * (span.duration > 0ns
                                      ? share(span.range().clippedTo(windowAt(index)).length(), span.duration)
                                      : 1);
    }
    for (int64_t index = 0; const double amount : amounts) {
        const TimeRange range = windowAt(index++);
        series->append(range.start, std::round(10 * amount / share(range.length(), 1s)) / 10);
    }
    series->append(extent.end, 0);
    return series;
}

Lane rateLane(Lane lane, std::shared_ptr<CounterSeries> series, std::string unit)
{
    series->name = lane.title;
    series->unit = std::move(unit);
    lane.counters.push_back(std::move(series));
    lane.shownAtFirst = false;
    return lane;
}

} // namespace

void RowMaker::add(Lane& lane, const std::vector<Span>& spans,
                   const std::shared_ptr<const SpanLegend>& legend)
{
    constexpr size_t kMostRows = 2;
    SpanStack& stack = m_storage->stacks.emplace_back(kMostRows);
    for (const Span& span : spans)
        stack.add(m_storage->arena, span);
    stack.seal(m_storage->arena);
    stack.addTo(lane, m_storage, legend);
}

void Occupancy::addDevice(std::string name, const std::vector<Span>& spans)
{
    const auto earlier = std::ssize(m_spans);
    const auto label = static_cast<uint32_t>(FirstColour + m_names.size());
    for (const Span& span : spans)
        m_spans.push_back({span.start, span.duration, label, span.label == Unsure});
    std::ranges::inplace_merge(m_spans, m_spans.begin() + earlier, {}, &Span::start);
    m_names.push_back(std::move(name));
}

void Occupancy::addRow(Lane& bus, RowMaker& rows) const
{
    rows.add(bus, m_spans, std::make_shared<NamedLegend>("", m_names));
}

Lane Occupancy::utilisationLane(const Lane& bus) const
{
    // Nobody knows for how long a transfer across lost events had the bus.
    return rateLane(
        {.id = bus.id + "/utilisation",
         .title = bus.title + " utilisation",
         .group = bus.group,
         .parent = bus.id},
        rateOf(m_spans, [](const Span& span) { return span.detail ? 0 : 100 * share(span.duration, 1s); }),
        "%");
}

Lane throughputLane(const Lane& device, const std::string& name, const std::vector<Span>& spans)
{
    return rateLane({.id = device.id + "/throughput",
                     .title = name + " throughput",
                     .group = device.group,
                     .parent = device.parent},
                    rateOf(spans, [](const Span& span) { return span.detail / 1e3; }), "kB/s");
}

} // namespace tracefin::bus
