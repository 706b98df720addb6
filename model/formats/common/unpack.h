#pragma once

#include "model/base/file.h"
#include "model/base/progress.h"
#include "model/formats/common/expansion.h"

#include <vector>

namespace tracefin {

/// Copies a pipe to a temporary file.
std::shared_ptr<File> spool(int descriptor, Progress& progress);

/// Throws Failure if that many layers of compression, or archives within archives, are too many.
void checkWrappings(int count);
/// Whether libarchive takes it for compressed, or for an archive.
bool needsUnpacking(const File& file);
/// Unpacks it to a temporary file; null if it needs no unpacking. If it is cut or damaged, what came before
/// that is kept, with a warning.
std::shared_ptr<File> unpack(const File& packed, Expansion outer, std::vector<std::string>& warnings,
                             Progress& progress);
/// For a first picture: about `size` bytes of it, or less if they are slow to come. Null if they are all, or
/// a good part, of it.
std::shared_ptr<File> unpackStart(const File& packed, uint64_t size, const Progress& progress);

} // namespace tracefin
