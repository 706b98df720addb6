#pragma once

#include "model/view/saved_view.h"

namespace tracefin {

/// By content: a view of ours, or a KernelShark session or filter file, even a damaged one.
bool isViewFile(const std::string& path);
Result<SavedView> readView(const std::string& path);
/// Refuses to replace a view that cannot be read, since that may be a newer version's, or one worth mending.
Result<void> writeView(const SavedView& view, const std::string& path);

struct TakenView {
    std::string path;
    SavedView view;
    /// It was alone among the paths, and its own traces have taken its place.
    bool gaveTraces = false;
};
/// Takes the view out of the files that a user has named, if there is one. `findMoved` is asked for each
/// trace that cannot be located. Throws Failure.
std::optional<TakenView>
takeView(std::vector<std::string>& paths,
         const std::function<std::string(const std::string& viewPath, const SavedView::Source&)>& findMoved);

} // namespace tracefin
