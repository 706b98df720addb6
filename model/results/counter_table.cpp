#include "model/results/counter_table.h"

#include <cmath>
#include <queue>

namespace tracefin {
namespace {

struct Source {
    std::shared_ptr<const CounterSeries> series;
    Place place;
};

void mergeSamples(const std::vector<Source>& sources, const Scope& scope, const TableSource::RowSink& sink)
{
    using Next = std::tuple<Timestamp, size_t, size_t>; // Time, source, sample.
    std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
    const auto offer = [&](size_t source, size_t sample) {
        const CounterSeries& series = *sources[source].series;
        if (sample < series.size() && series.time(sample) < scope.range.end)
            queue.emplace(series.time(sample), source, sample);
    };
    for (size_t index = 0; index < sources.size(); ++index) {
        const Place& place = sources[index].place;
        if ((!place.cpu || scope.has(*place.cpu)) && (!place.thread || scope.has(*place.thread)))
            offer(index, sources[index].series->countBefore(scope.range.start));
    }
    while (!queue.empty()) {
        const auto [time, source, sample] = queue.top();
        queue.pop();
        const CounterSeries& series = *sources[source].series;
        const double value = series.value(sample);
        const bool isWhole = value == std::floor(value) && std::abs(value) < 1e18;
        Place place = sources[source].place;
        place.range = {time, time};
        sink({{nanos(time), series.name, isWhole ? Value(static_cast<int64_t>(value)) : Value(value)},
              std::move(place)});
        offer(source, sample + 1);
    }
}

} // namespace

TableInfo countersTable()
{
    return {.name = kCountersTable,
            .title = "Counters",
            .description = "a sample of a counter",
            .columns = {{"ts_ns", "Time", Column::Time},
                        {"name", "Counter", Column::Text},
                        {"value", "Value", Column::Real}},
            .tabOrder = TableInfo::kLateTabOrder};
}

TableSource counterRows(const std::vector<Lane>& lanes)
{
    std::vector<Source> sources;
    for (const Lane& lane : lanes) {
        for (const auto& series : lane.counters)
            sources.push_back({series, {.thread = lane.thread, .cpu = lane.cpu, .lane = lane.id}});
    }
    return {[sources](const Scope& scope, const TableSource::RowSink& sink) {
        mergeSamples(sources, scope, sink);
    }};
}

} // namespace tracefin
