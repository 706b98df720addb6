#include "app/window/load.h"

#include "model/formats/format.h"
#include "model/view/saved_view.h"

namespace tracefin {
namespace {

std::variant<OpenTrace, MemoryEstimate> load(LoadRequest& request, const std::vector<Plugin>& plugins,
                                             Progress& progress)
{
    const std::string& path = request.path;
    const auto documentOf = [&](const std::shared_ptr<Recording>& recording,
                                const std::optional<ChunkSelection>& selection) {
        return std::make_shared<Document>(path, recording, plugins, progress,
                                          selection ? &*selection : nullptr);
    };
    const auto preview = [&](const std::shared_ptr<Recording>& recording,
                             const std::optional<ChunkSelection>& selection) {
        if (recording && request.showPreview)
            std::exchange(request.showPreview,
                          {})({.document = documentOf(recording, selection), .isPreview = true});
    };

    // Whatever is wrong with the file, the full load will say.
    if (request.showPreview && !request.pasted)
        preview(attempt(path, [&] { return openPreview(path, progress); }).value_or(nullptr), {});
    const auto recording = request.pasted ? openRecording(Input::of(path, request.pasted), progress)
                                          : openRecording(path, progress);

    std::optional<ChunkSelection> selection;
    if (const auto estimate = estimateIfTooLarge(recording)) {
        const LoadLimits limits = request.limits ? request.limits(estimate->range().start) : LoadLimits();
        if (!estimate->fits(limits))
            return *estimate;
        selection = estimate->selection(limits);
    } else if (const auto opening = openingOf(*recording)) {
        preview(recording, opening);
    }
    recording->symbol(0); // Parses the symbols here, rather than at the first row that the window shows.
    return OpenTrace{documentOf(recording, selection), {}, request.pasted ? "" : fingerprintOf(path)};
}

} // namespace

std::variant<OpenTrace, MemoryEstimate> loadTrace(LoadRequest request, const std::vector<Plugin>& plugins,
                                                  Progress& progress)
{
    auto outcome = attempt(request.path == "-" ? "standard input" : request.path,
                           [&] { return load(request, plugins, progress); });
    if (!outcome)
        throw Failure(outcome.error());
    return std::move(*outcome);
}

} // namespace tracefin
