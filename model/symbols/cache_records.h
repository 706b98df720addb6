#pragma once

// The records of this folder's types, for the index on disk.

#include "model/store/cache_file.h"
#include "model/symbols/frame.h"
#include "model/symbols/missing_symbols.h"

namespace tracefin {

void serialize(CacheArchive auto& archive, StackFrame& frame)
{
    auto& [function, object, line, definition, isKernel] = frame;
    archive(function, object, line, definition, isKernel);
}

void serialize(CacheArchive auto& archive, MissingSymbols& missing)
{
    auto& [object, buildId, reason, file, isKernel] = missing;
    archive(object, buildId, reason, file, isKernel);
}

} // namespace tracefin
