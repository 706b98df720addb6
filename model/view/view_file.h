#pragma once

#include "model/view/saved_view.h"

namespace tracefin {

/// By content: a view of ours, or a KernelShark session or filter file, even a damaged one.
bool isViewFile(const std::string& path);
Result<SavedView> readView(const std::string& path);
/// Refuses to replace a view that cannot be read, since that may be a newer version's, or one worth mending.
Result<void> writeView(const SavedView& view, const std::string& path);

/// Where a view's trace is now: at its path, or beside the view, as when both were sent to a colleague.
std::optional<std::string> locateSource(const SavedView::Source& source, const std::string& viewPath);

} // namespace tracefin
