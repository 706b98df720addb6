#pragma once

#include "app/trace_arguments.h"
#include "model/view/workspace.h"

namespace tracefin {

/// Sets the filter, the lanes and the zoom from the selection flags. Throws UsageError.
void applySelection(const SelectionArguments& selection, Workspace& workspace);

/// Loads traces, or a view with its traces, as `render` does. Throws Failure.
Workspace openWorkspace(std::vector<std::string> paths, const PluginArguments& plugins,
                        const SelectionArguments& selection);

} // namespace tracefin
