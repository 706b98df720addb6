#include "plugins/shared/samples.h"

#include "plugins/shared/index_walk.h"

namespace tracefin {

std::vector<bool> sampleTypesOf(const Trace& trace)
{
    std::vector<bool> types;
    for (const auto& [id, count] : trace.typeCounts()) {
        // Tracepoints have a system. Folded stacks and perf's time off the CPU are totals, not moments.
        const EventType& type = trace.schema()[id];
        if (type.system().empty() && type.find("callchain") && !type.find("count") &&
            type.name() != "offcpu-time") {
            types.resize(slot(kGapType) + 1);
            types[slot(id)] = true;
        }
    }
    return types;
}

std::vector<int64_t> sampleCounts(const Document& document, const Scope& scope)
{
    const Trace& trace = document.trace();
    const std::vector<bool> types = sampleTypesOf(trace);
    if (types.empty())
        return {};
    std::vector<int64_t> counts(document.threads().size());
    forEachIndexed(trace, scope, [&](const Block& block, size_t event, std::optional<Cpu> cpu) {
        if (!types[slot(block.type(event))])
            return;
        const auto thread = document.threads().find(block.pid(event), block.time(event), cpu);
        if (thread && scope.has(*thread))
            ++counts[slot(*thread)];
    });
    return counts;
}

} // namespace tracefin
