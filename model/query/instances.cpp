#include "model/query/instances.h"

namespace tracefin {

TableSource::ColumnSamples samplesBehind(const TableSource& source, const std::string& column)
{
    for (const TableSource::ColumnSamples& own : source.columnSamples) {
        if (std::ranges::count(own.columns, column) > 0)
            return own;
    }
    return {{}, source.sampleNoun, source.samples};
}

std::optional<TableSource> fullestTable(const Document& document, const std::vector<std::string>& names,
                                        const Progress& progress)
{
    std::vector<TableSource> sources;
    for (const std::string& name : names) {
        if (auto source = document.table(name))
            sources.push_back(std::move(*source));
    }
    if (sources.size() < 2)
        return sources.empty() ? std::nullopt : std::optional(sources.front());
    return *std::ranges::max_element(sources, {}, [&](const TableSource& source) {
        return source.samples ? instancesOf(source.samples, {.limit = 0}, progress).count : 0;
    });
}

Instances instancesOf(const TableSource::Sampler& samples, const InstanceQuery& query,
                      const Progress& progress)
{
    Instances found;
    const auto isWorse = [](const Sample& left, const Sample& right) {
        return std::pair(-left.range.length(), left.range.start) <
               std::pair(-right.range.length(), right.range.start);
    };
    samples(query.scope, query.row ? &*query.row : nullptr, [&](const Sample& sample) {
        progress.check();
        const Duration length = sample.range.length();
        if (length < query.shortest || length > query.longest || !query.starts.contains(sample.range.start))
            return;
        ++found.count;
        addUp(found.total, length);
        if (length == query.wanted && (!found.wanted || isWorse(sample, *found.wanted)))
            found.wanted = sample;
        // A heap whose top is the mildest of those that are kept.
        if (found.worst.size() == query.limit) {
            if (query.limit == 0 || !isWorse(sample, found.worst.front()))
                return;
            std::ranges::pop_heap(found.worst, isWorse);
            found.worst.pop_back();
        }
        found.worst.push_back(sample);
        std::ranges::push_heap(found.worst, isWorse);
    });
    std::ranges::sort_heap(found.worst, isWorse);
    return found;
}

std::vector<Column> instanceColumns()
{
    return {{"duration_ns", "Duration", Column::Length},
            {"ts_ns", "Time", Column::Time},
            {"comm", "Task", Column::Text},
            {"cpu", "CPU", Column::Id}};
}

TableRow instanceRow(const Place& place, const ThreadTable& threads)
{
    return {{nanos(place.range.length()), nanos(place.range.start),
             place.thread ? Value(threads[*place.thread].label(place.range.end)) : Value(),
             place.cpu ? Value(int64_t{raw(*place.cpu)}) : Value()},
            place};
}

} // namespace tracefin
