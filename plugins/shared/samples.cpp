#include "plugins/shared/samples.h"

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
    std::vector<int64_t> counts(types.empty() ? 0 : document.threads().size());
    for (size_t index = 0; index < trace.streams().size() && !types.empty(); ++index) {
        const Stream& stream = trace.streams()[index];
        const auto cpu = trace.cpuOf(static_cast<StreamId>(index));
        if (scope.cpus && (!cpu || !scope.has(*cpu)))
            continue;
        for (size_t at = stream.blockFrom(scope.range.start);
             at < stream.blocks.size() && stream.blocks[at].first < scope.range.end; ++at) {
            const Block& block = stream.blocks[at];
            const size_t end = block.countBefore(scope.range.end);
            for (size_t event = block.countBefore(scope.range.start); event < end; ++event) {
                if (!types[slot(block.type(event))])
                    continue;
                const auto thread = document.threads().find(block.pid(event), block.time(event), cpu);
                if (thread && scope.has(*thread))
                    ++counts[slot(*thread)];
            }
        }
    }
    return counts;
}

} // namespace tracefin
