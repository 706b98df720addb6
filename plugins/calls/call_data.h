#pragma once

// All that the plugin finds, and its records for the index on disk.

#include "model/calls/calls.h"
#include "model/symbols/cache_records.h"

namespace tracefin {

void serialize(CacheArchive auto& archive, Function& function)
{
    auto& [name, origin, kind, namesake, nameHash, definition, isSystem, number] = function;
    archive(name, origin, kind, namesake, nameHash, definition, isSystem, number);
}

void serialize(CacheArchive auto& archive, ThreadCalls& calls)
{
    auto& [thread, pid, source, levels, annotations, valueStream, kernelValues, hasTies] = calls;
    archive(thread, pid, source, owned(levels), plain(annotations), valueStream, plain(kernelValues),
            hasTies);
}

void serialize(CacheArchive auto& archive, SampleSet& set)
{
    auto& [name, weight, samples] = set;
    archive(name, weight, plain(samples));
}

void serialize(CacheArchive auto& archive, SourceLine& line)
{
    auto& [function, place] = line;
    archive(function, place);
}

namespace calls {

struct CallData {
    Calls calls;
    /// Those that uftrace recorded.
    std::vector<std::shared_ptr<const CounterSeries>> counters;
    std::vector<std::string> warnings;

    void serialize(CacheArchive auto& archive)
    {
        archive(calls.arena, calls.functions, calls.threads, plain(calls.totals), calls.eventTexts,
                plain(calls.stacks), calls.sampleSets, calls.lines, calls.idleThreads, calls.missingSymbols,
                owned(counters), warnings);
    }
};

} // namespace calls
} // namespace tracefin
