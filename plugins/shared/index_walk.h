#pragma once

#include "model/results/table.h"
#include "model/store/trace.h"

namespace tracefin {

/// Calls `visit(block, index, cpu)` for each event in the scope's range and on its CPUs. It reads only the
/// index. Which thread an event belongs to is up to the caller.
template <typename Visit>
void forEachIndexed(const Trace& trace, const Scope& scope, const Visit& visit)
{
    for (size_t index = 0; index < trace.streams().size(); ++index) {
        const Stream& stream = trace.streams()[index];
        const auto cpu = trace.cpuOf(static_cast<StreamId>(index));
        if (scope.cpus && (!cpu || !scope.has(*cpu)))
            continue;
        for (size_t at = stream.blockFrom(scope.range.start);
             at < stream.blocks.size() && stream.blocks[at].first < scope.range.end; ++at) {
            const Block& block = stream.blocks[at];
            const size_t end = block.countBefore(scope.range.end);
            for (size_t event = block.countBefore(scope.range.start); event < end; ++event)
                visit(block, event, cpu);
        }
    }
}

} // namespace tracefin
