#include "model/open/open_document.h"

#include "model/base/file_backing.h"
#include "model/base/memory.h"
#include "model/formats/format.h"
#include "model/open/trace_index.h"

#include <thread>

namespace tracefin {
namespace {

/// A larger load goes into files even if memory has room, so that the kernel can give that to others.
constexpr uint64_t kLargestInMemory = 2'000'000'000;

bool crowdsMemory(uint64_t bytes)
{
    return bytes > freeMemory() / 2;
}

/// Where memory is short, the analyses that run later need files too.
std::shared_ptr<Document> keeping(std::shared_ptr<FileBacking> backing, std::shared_ptr<Document> document)
{
    if (!backing || !document)
        return document;
    const auto both = std::make_shared<std::pair<decltype(backing), decltype(document)>>(std::move(backing),
                                                                                         std::move(document));
    return {both, both->second.get()};
}

class Opening {
public:
    Opening(const DocumentRequest& request, Progress& progress) : m_request(request), m_progress(progress) {}

    std::variant<std::shared_ptr<Document>, TraceTooLarge> run()
    {
        findIndex();
        if (auto document = restore())
            return document;

        const auto start = std::chrono::steady_clock::now();
        const bool hasPreview = showStartOfFile();
        // A reader's own tables grow with the file, and so do sampled stacks, which the estimate does not
        // know.
        bool isCrowded = isFileLargeForMemory();
        auto backing = isCrowded ? std::make_shared<FileBacking>() : nullptr;
        const auto recording = m_request.content
                                   ? openRecording(Input::of(m_request.path, m_request.content), m_progress)
                                   : openRecording(m_request.path, m_progress, m_request.symbols);
        const auto estimate = estimateIfLarge(recording);
        const bool fits = !estimate || estimate->fits();
        if (!fits) {
            const LoadLimits limits =
                m_request.limits ? m_request.limits(estimate->range().start) : LoadLimits();
            if (estimate->fits(limits))
                return load(recording, estimate->chunksFor(limits));
            if (m_request.staysInMemory || !estimate->fitsInFiles())
                return TraceTooLarge(nameOfInput(m_request.path), *estimate, limits);
        }
        if (const auto part = m_request.showPreview && !hasPreview ? firstChunksOf(*recording) : std::nullopt)
            m_request.showPreview(load(recording, part));

        const uint64_t bytes = estimate && estimate->fitsInFiles() ? estimate->bytesFor({}) : 0;
        isCrowded |= bytes > 0 && crowdsMemory(bytes);
        if (isCrowded || bytes > kLargestInMemory)
            backing = std::make_shared<FileBacking>();
        auto document = keeping(isCrowded ? backing : nullptr, load(recording, {}));
        writeIndex(document, !fits, std::chrono::steady_clock::now() - start > kSlowLoad);
        return document;
    }

private:
    static constexpr Duration kSlowLoad = 2s;

    bool isFileLargeForMemory() const
    {
        constexpr uint64_t kTooSmallToMatter = 16 << 20;
        std::error_code error;
        const uint64_t size = m_request.content ? 0 : std::filesystem::file_size(m_request.path, error);
        return !error && size > kTooSmallToMatter && crowdsMemory(size);
    }

    void findIndex()
    {
        if (m_request.cache == CacheUse::None)
            return;
        std::error_code ignored;
        const bool isStream =
            m_request.content || m_request.path == "-" || std::filesystem::is_other(m_request.path, ignored);
        if (isStream && m_request.cache == CacheUse::Build)
            throw Failure("only a file or a folder can have an index. Save it first.");
        if (isStream)
            return;
        // What has only just been written could change again without a sign.
        for (const Duration pause : {0ms, 30ms, 2200ms}) {
            std::this_thread::sleep_for(pause);
            m_index = attempt("", [&] {
                          return std::make_shared<const TraceIndex>(m_request.path, m_request.symbols);
                      }).value_or(nullptr);
            if (!m_index || m_index->canBeSaved() || m_request.cache != CacheUse::Build)
                break;
        }
    }

    std::shared_ptr<Document> restore() const
    {
        const uint64_t size = m_index ? m_index->size() : 0;
        if (size == 0)
            return nullptr;
        const auto backing = crowdsMemory(size) ? std::make_shared<FileBacking>() : nullptr;
        return keeping(backing,
                       m_index->restore(m_request.plugins, m_request.cache == CacheUse::Build, m_progress));
    }

    /// The start of a file opens sooner than the whole. If that fails, the whole will say why.
    bool showStartOfFile() const
    {
        if (!m_request.showPreview || m_request.content)
            return false;
        const auto start =
            attempt("", [&] { return openPreview(m_request.path, m_progress); }).value_or(nullptr);
        if (start)
            m_request.showPreview(load(start, firstChunksOf(*start)));
        return start != nullptr;
    }

    std::shared_ptr<Document> load(const std::shared_ptr<Recording>& recording,
                                   const std::optional<ChunkSelection>& part) const
    {
        return std::make_shared<Document>(m_request.path, recording, m_request.plugins, m_progress,
                                          part ? &*part : nullptr);
    }

    void writeIndex(const std::shared_ptr<Document>& document, bool isTooLarge, bool wasSlow) const
    {
        const IndexJob job = [index = m_index, document](Progress& progress) {
            const auto saved = attempt("its index was not written", [&] {
                if (!index)
                    throw Failure("its files cannot be told from others");
                index->save(*document, progress);
            });
            if (!saved)
                throw Failure(saved.error() + '.');
        };
        if (m_request.cache == CacheUse::Build)
            return job(m_progress);
        if (!m_index || !m_index->canBeSaved() || attempt("", CacheFolder::limit) == uint64_t{0})
            return;
        if (m_request.deferIndex && (isTooLarge || wasSlow))
            return m_request.deferIndex(job);
        try {
            if (isTooLarge)
                job(m_progress);
        } catch (const Failure& failure) {
            if (m_request.warn)
                m_request.warn(failure.what());
        }
    }

    const DocumentRequest& m_request;
    Progress& m_progress;
    std::shared_ptr<const TraceIndex> m_index;
};

} // namespace

std::shared_ptr<Document> openDocument(const DocumentRequest& request, Progress& progress)
{
    const auto outcome = attempt(nameOfInput(request.path), [&] { return Opening(request, progress).run(); });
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
