#include "app/window/load.h"

#include "model/formats/format.h"
#include "model/view/saved_view.h"

namespace tracefin {
namespace {

std::variant<OpenTrace, Forecast> load(LoadRequest& request, const std::vector<Plugin>& plugins,
                                       Progress& progress)
{
    const std::string& path = request.path;
    const auto documentOf = [&](const std::shared_ptr<Recording>& recording,
                                const std::optional<Portion>& portion) {
        return std::make_shared<Document>(path, recording, plugins, progress, portion ? &*portion : nullptr);
    };
    const auto preview = [&](const std::shared_ptr<Recording>& recording,
                             const std::optional<Portion>& portion) {
        if (recording && request.showPreview)
            std::exchange(request.showPreview,
                          {})({.document = documentOf(recording, portion), .isPreview = true});
    };

    // Whatever is wrong with the file, the full load will say.
    if (request.showPreview && !request.pasted)
        preview(attempt(path, [&] { return openPreview(path, progress); }).value_or(nullptr), {});
    const auto recording = request.pasted ? openRecording(Input::of(path, request.pasted), progress)
                                          : openRecording(path, progress);

    std::optional<Portion> portion;
    if (const auto forecast = forecastIfTooLarge(recording)) {
        const Wish wish = request.wish ? request.wish(forecast->range().start) : Wish();
        if (!forecast->fits(wish))
            return *forecast;
        portion = forecast->portion(wish);
    } else if (const auto opening = openingOf(*recording)) {
        preview(recording, opening);
    }
    recording->symbol(0); // Parses the symbols here, rather than at the first row that the window shows.
    return OpenTrace{documentOf(recording, portion), {}, request.pasted ? "" : fingerprintOf(path)};
}

} // namespace

std::variant<OpenTrace, Forecast> loadTrace(LoadRequest request, const std::vector<Plugin>& plugins,
                                            Progress& progress)
{
    auto outcome = attempt(request.path == "-" ? "standard input" : request.path,
                           [&] { return load(request, plugins, progress); });
    if (!outcome)
        throw Failure(outcome.error());
    return std::move(*outcome);
}

} // namespace tracefin
