#pragma once

// The records of the store's types, for the index on disk.
//
// Here and wherever else a struct is saved, its members are named by a structured binding. Whoever adds a
// member then gets an error from the compiler, instead of an index that lacks it.

#include "model/store/cache_file.h"
#include "model/store/recording.h"
#include "model/store/threads.h"

namespace tracefin {

void serialize(CacheArchive auto& archive, Thread::Name& name)
{
    auto& [since, text] = name;
    archive(since, text);
}

void serialize(CacheArchive auto& archive, Thread& thread)
{
    auto& [pid, process, life, names, idleOf, tookOverPid] = thread;
    archive(pid, process, plain(life), names, idleOf, tookOverPid);
}

void serialize(CacheArchive auto& archive, StreamInfo& stream)
{
    auto& [cpu, instance, chunkCount, reportedLoss, cutShort] = stream;
    archive(cpu, instance, chunkCount, reportedLoss, cutShort);
}

void serialize(CacheArchive auto& archive, RecordedTask& task)
{
    auto& [name, process, listedAt] = task;
    archive(name, process, listedAt);
}

void serialize(CacheArchive auto& archive, Fact& fact)
{
    auto& [name, value] = fact;
    archive(name, value);
}

void serialize(CacheArchive auto& archive, Pairing& pairing)
{
    auto& [traceId, hostId, guests] = pairing;
    archive(traceId, hostId, guests);
}

/// All but the schema, whose fields may hold functions.
template <typename AnyRecording>
void copyDescription(CacheArchive auto& archive, AnyRecording& recording)
{
    auto& [format, kernel, clock, clockIsNanoseconds, cpuCount, facts, warnings, pairing, schema,
           switchPrintFormat, streams, tasks, earlierTasks, explainsGaps, countedTypes, machine, program] =
        recording;
    archive(format, kernel, clock, clockIsNanoseconds, cpuCount, facts, warnings, pairing, switchPrintFormat,
            streams, tasks, earlierTasks, explainsGaps, countedTypes, machine, program);
}

} // namespace tracefin
