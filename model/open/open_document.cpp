#include "model/open/open_document.h"

#include "model/formats/format.h"

namespace tracefin {
namespace {

/// For a quick first picture. Empty if the whole would not keep anyone waiting.
std::optional<ChunkSelection> firstChunksOf(const Recording& recording)
{
    constexpr size_t kWorthShowing = 2048;
    constexpr size_t kShown = 256;
    size_t total = 0;
    for (const StreamInfo& stream : recording.streams)
        total += stream.chunkCount;
    if (total < kWorthShowing)
        return std::nullopt;
    ChunkSelection start{.start = kMaxTime};
    // The same share of each stream is about the same time.
    for (const StreamInfo& stream : recording.streams)
        start.chunks.push_back({0, (stream.chunkCount * kShown + total - 1) / total});
    return start;
}

std::variant<std::shared_ptr<Document>, TraceTooLarge> loadDocument(const DocumentRequest& request,
                                                                    Progress& progress)
{
    const std::string& path = request.path;
    const auto load = [&](const std::shared_ptr<Recording>& recording,
                          const std::optional<ChunkSelection>& part) {
        return std::make_shared<Document>(path, recording, request.plugins, progress,
                                          part ? &*part : nullptr);
    };

    // Some formats can open the start of a file sooner than the whole. If that fails, the whole will say why.
    const auto start = request.showPreview && !request.content
                           ? attempt(path, [&] { return openPreview(path, progress); }).value_or(nullptr)
                           : nullptr;
    if (start)
        request.showPreview(load(start, {}));
    const auto recording = request.content ? openRecording(Input::of(path, request.content), progress)
                                           : openRecording(path, progress, request.symbols);

    if (const auto estimate = estimateIfTooLarge(recording)) {
        const LoadLimits limits = request.limits ? request.limits(estimate->range().start) : LoadLimits();
        if (!estimate->fits(limits))
            return TraceTooLarge(nameOfInput(path), *estimate, limits);
        return load(recording, estimate->chunksFor(limits));
    }
    if (const auto part = request.showPreview && !start ? firstChunksOf(*recording) : std::nullopt)
        request.showPreview(load(recording, part));
    return load(recording, {});
}

} // namespace

std::shared_ptr<Document> openDocument(const DocumentRequest& request, Progress& progress)
{
    const auto outcome = attempt(nameOfInput(request.path), [&] { return loadDocument(request, progress); });
    if (!outcome)
        throw Failure(outcome.error());
    if (const auto* tooLarge = std::get_if<TraceTooLarge>(&*outcome))
        throw TraceTooLarge(*tooLarge);
    return std::get<0>(*outcome);
}

std::string nameOfInput(const std::string& path)
{
    return path == "-" ? "standard input" : path;
}

} // namespace tracefin
