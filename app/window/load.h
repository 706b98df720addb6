#pragma once

#include "model/base/file.h"
#include "model/load/chunk_selection.h"
#include "model/view/workspace.h"

#include <variant>

namespace tracefin {

struct LoadRequest {
    std::string path;
    /// Read in place of the path, if it is set.
    std::shared_ptr<File> pasted;
    /// As OpenRequest::request.
    std::function<LoadLimits(Timestamp)> limits;
    /// Is given the start of a large trace while the rest loads. May be empty.
    std::function<void(const OpenTrace&)> showPreview;
};

/// Gives a estimate instead if neither the whole nor the wished part fits in memory. Throws Failure.
std::variant<OpenTrace, MemoryEstimate> loadTrace(LoadRequest request, const std::vector<Plugin>& plugins,
                                                  Progress& progress);

} // namespace tracefin
