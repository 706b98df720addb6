// Combining what the plugins have returned.

#include "model/document/finding_tables.h"

namespace tracefin {
namespace {

/// Collects lanes, merges those of equal id, and orders children after their parents.
class LaneMerger {
public:
    void add(Lane lane)
    {
        const auto [entry, isNew] = m_indexOf.try_emplace(lane.id, m_lanes.size());
        if (isNew)
            return m_lanes.push_back(std::move(lane));
        Lane& first = m_lanes[entry->second];
        first.layers.insert(first.layers.end(), lane.layers.begin(), lane.layers.end());
        first.counters.insert(first.counters.end(), lane.counters.begin(), lane.counters.end());
        if (lane.baselineLegend) {
            first.baseline = lane.baseline;
            first.baselineLegend = lane.baselineLegend;
        }
    }

    std::vector<Lane> take()
    {
        std::vector<std::pair<size_t, size_t>> order; // The family's place, then the lane's.
        for (size_t index = 0; index < m_lanes.size(); ++index) {
            const auto parent = m_indexOf.find(m_lanes[index].parent);
            const bool isChild = !m_lanes[index].parent.empty() && parent != m_indexOf.end();
            order.emplace_back(isChild ? parent->second : index, isChild ? index + 1 : 0);
        }
        std::ranges::sort(order);
        std::vector<Lane> ordered;
        ordered.reserve(order.size());
        for (const auto& [family, child] : order)
            ordered.push_back(std::move(m_lanes[child ? child - 1 : family]));
        return ordered;
    }

private:
    std::vector<Lane> m_lanes;
    std::unordered_map<std::string, size_t> m_indexOf;
};

} // namespace

std::vector<TableInfo> tablesOf(const std::vector<Plugin>& plugins)
{
    std::vector<TableInfo> tables = findingTableInfos();
    for (const Plugin& plugin : plugins) {
        for (const TableInfo& table : plugin.tables) {
            const auto known = std::ranges::find(tables, table.name, &TableInfo::name);
            if (known == tables.end())
                tables.push_back(table);
            else if (known->givesWay && !table.givesWay)
                *known = table;
        }
    }
    return tables;
}

std::vector<std::string> Document::warnings() const
{
    std::vector<std::string> all = m_trace->warnings();
    for (const auto& each : results())
        all.insert(all.end(), each->warnings.begin(), each->warnings.end());
    return all;
}

std::vector<Lane> Document::lanes() const
{
    LaneMerger merger;
    for (const Cpu cpu : m_trace->cpus())
        merger.add({.id = cpuLaneId(cpu),
                    .title = "CPU " + std::to_string(raw(cpu)),
                    .group = "CPUs",
                    .cpu = cpu,
                    .hasTicks = true});
    for (const auto& each : results()) {
        for (const Lane& lane : each->lanes)
            merger.add(lane);
    }
    return merger.take();
}

std::vector<Lane> Document::threadLanes(ThreadId thread) const
{
    LaneMerger merger;
    merger.add({.id = kThreadLaneId, .title = m_threads[thread].label(), .thread = thread, .hasTicks = true});
    for (const auto& each : results()) {
        if (!each->threadLanes)
            continue;
        for (Lane& lane : each->threadLanes(thread)) {
            lane.thread = thread;
            lane.parent = kThreadLaneId;
            merger.add(std::move(lane));
        }
    }
    return merger.take();
}

std::vector<ThreadId> Document::threadsShownAtFirst() const
{
    std::vector<ThreadId> all;
    for (const auto& each : results()) {
        std::ranges::copy_if(each->threadsShownAtFirst, std::back_inserter(all),
                             [&](ThreadId thread) { return std::ranges::count(all, thread) == 0; });
    }
    // Without CPUs there would be nothing to see.
    constexpr size_t kFewThreads = 16;
    if (all.empty() && m_trace->cpus().empty()) {
        all = m_threads.ids();
        std::erase_if(all, [&](ThreadId id) {
            return !std::ranges::binary_search(m_trace->pids(), m_threads[id].pid);
        });
        all.resize(std::min(all.size(), kFewThreads));
    }
    return all;
}

std::optional<TableSource> Document::table(const std::string& name) const
{
    std::vector<TableSource> sources;
    const std::scoped_lock lock(m_mutex);
    const auto declares = [&](const Entry& entry, bool givesWay) {
        return std::ranges::any_of(entry.plugin.tables, [&](const TableInfo& table) {
            return table.name == name && table.givesWay == givesWay;
        });
    };
    const bool isTaken =
        std::ranges::any_of(m_entries, [&](const Entry& entry) { return declares(entry, false); });
    for (const Entry& entry : m_entries) {
        if (entry.results && entry.enabled && entry.results->tables.contains(name) &&
            !(isTaken && declares(entry, true)))
            sources.push_back(entry.results->tables.at(name));
    }
    if (sources.empty())
        return isTaken && name != kSpikesTable ? std::nullopt : findingTable(*this, name);
    if (sources.size() == 1)
        return sources.front();
    return TableSource{[sources](const Scope& scope, const TableSource::RowSink& sink) {
        for (const TableSource& source : sources)
            source.rows(scope, sink);
    }};
}

std::vector<Finding> Document::findings(const Scope& scope) const
{
    std::vector<Finding> all;
    for (const auto& each : results()) {
        if (each->findings)
            std::ranges::move(each->findings(scope), std::back_inserter(all));
    }
    std::ranges::stable_sort(all, std::greater(), &Finding::importance);
    return all;
}

std::shared_ptr<const Explainer> Document::explainer() const
{
    for (const auto& each : results()) {
        if (each->explainer)
            return each->explainer;
    }
    return nullptr;
}

} // namespace tracefin
