#pragma once

#include "model/base/file.h"
#include "model/base/progress.h"

namespace tracefin {

/// Lets `convert` turn the file into another, a step at a time. What it leaves of its bytes comes again.
std::shared_ptr<File> converted(const File& file, uint64_t from, Progress& progress,
                                const std::function<void(std::string_view& bytes, File& out)>& convert);

/// The file in UTF-8, if it starts with the byte-order mark of another encoding. Otherwise null.
std::shared_ptr<File> inUtf8(const File& file, Progress& progress);

} // namespace tracefin
