#pragma once

// The records of what plugins share, for the index on disk.

#include "model/plugin/plugin.h"
#include "model/store/cache_file.h"
#include "plugins/shared/interrupts.h"

namespace tracefin {

/// For a plugin whose results all come from one struct of data, which has a `serialize`. Its analysis returns
/// `resultsOf` that data, and its Plugin has `restore`.
template <typename Data, auto present>
struct Saveable {
    static Results resultsOf(const std::shared_ptr<Data>& data, const Document& document)
    {
        Results results = present(data, document);
        results.save = [data](CacheWriter& writer) { writer(owned(data)); };
        return results;
    }

    static Results restore(CacheReader& reader, const Document& document)
    {
        std::shared_ptr<Data> data;
        reader(owned(data));
        return present(data, document);
    }
};

namespace irq {

void serialize(CacheArchive auto& archive, Source& source)
{
    auto& [kind, name, number, isTimer] = source;
    archive(kind, name, number, isTimer);
}

void serialize(CacheArchive auto& archive, Interrupts::OnCpu& onCpu)
{
    auto& [byDepth, raises] = onCpu;
    archive(byDepth, raises);
}

void serialize(CacheArchive auto& archive, Interrupts& interrupts)
{
    auto& [arena, sources, cpus] = interrupts;
    archive(arena, sources, cpus);
}

} // namespace irq
} // namespace tracefin
