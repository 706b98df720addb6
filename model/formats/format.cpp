#include "model/formats/format.h"

#include "model/base/text.h"
#include "model/formats/common/encoding.h"
#include "model/formats/common/unpack.h"
#include "model/store/cache_file.h"

#include <unistd.h>

#include <filesystem>

namespace tracefin {
namespace {

namespace fs = std::filesystem;

constexpr size_t kHeadSize = 64 << 10;

std::optional<Format> bestFormat(const Input& input)
{
    std::optional<Format> best;
    auto bestMatch = Format::Match::No;
    for (const Format& format : knownFormats()) {
        if (const auto match = format.recognise(input); match > bestMatch) {
            bestMatch = match;
            best = format;
        }
    }
    return best;
}

uint64_t sizeOfTree(const std::string& folder)
{
    uint64_t size = 0;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
        size += entry->is_regular_file(error) ? entry->file_size(error) : 0;
    return size;
}

[[noreturn]] void refuse(const Input& input)
{
    if (!input.file)
        throw Failure("it is a directory that holds no recording. Name a trace file in it.");
    if (input.head.empty())
        throw Failure("the file is empty. Check that the recording was saved.");
    std::string names;
    for (const Format& format : knownFormats())
        names += (names.empty() ? "" : ", ") + format.name;
    constexpr size_t kShown = 40;
    const std::string_view start =
        std::string_view(input.head).substr(0, std::min(input.head.find('\n'), kShown));
    throw Failure("its format is not known; it starts with \"" + printable(start) +
                  "\". Tracefin opens: " + names + ".");
}

} // namespace

Input Input::of(std::string path, std::shared_ptr<File> file)
{
    std::string head = file->read(0, kHeadSize);
    return {std::move(path), std::move(file), std::move(head)};
}

Input Input::unpackedTo(std::shared_ptr<File> content) const
{
    Input inner = of(path, std::move(content));
    inner.expansion = expansion.within(file->size(), inner.file->size());
    inner.mostChunks = mostChunks;
    inner.symbols = symbols;
    inner.stored = stored;
    return inner;
}

Input Input::at(const std::string& path, const SymbolSources& symbols, Progress& progress)
{
    std::error_code ignored;
    Input input{path};
    if (path == "-")
        input = of(path, spool(STDIN_FILENO, progress));
    else if (fs::is_other(path, ignored))
        input = of(path, spool(File::open(path)->descriptor(), progress));
    else if (!fs::is_directory(path, ignored))
        input = of(path, File::open(path));
    input.symbols = symbols;
    return input;
}

std::shared_ptr<Recording> openRecording(const std::string& path, Progress& progress,
                                         const SymbolSources& symbols)
{
    return openRecording(Input::at(path, symbols, progress), progress);
}

std::shared_ptr<Recording> openRecording(Input input, Progress& progress)
{
    std::vector<std::string> warnings;
    for (int depth = 1; input.file; ++depth) {
        auto content = unpack(*input.file, input.expansion, warnings, progress);
        if (!content)
            break;
        checkWrappings(depth);
        input = input.unpackedTo(std::move(content));
    }
    if (auto text = input.file ? inUtf8(*input.file, progress) : nullptr)
        input = input.unpackedTo(std::move(text));
    if (input.file && input.head.empty() && !warnings.empty())
        throw Failure("it is compressed, and cut or damaged before its first usable byte.");
    const auto format = input.file && input.head.empty() ? std::nullopt : bestFormat(input);
    if (!format)
        refuse(input);
    auto recording = format->open(input, progress);
    if (recording->streams.size() > kMostStreams)
        throw Failure("it has more than " + withCommas(kMostStreams) + " streams of events.");
    recording->warnings.insert(recording->warnings.begin(), warnings.begin(), warnings.end());
    return recording;
}

std::shared_ptr<Recording> openPreview(const std::string& path, Progress& progress)
{
    constexpr size_t kPreviewChunks = 32;
    constexpr uint64_t kStartSize = 6 << 20;
    if (std::error_code ignored; path == "-" || fs::is_other(path, ignored))
        return nullptr;
    Input input = Input::at(path, {}, progress);
    if (input.file && needsUnpacking(*input.file)) {
        const auto start = unpackStart(*input.file, kStartSize, progress);
        if (!start)
            return nullptr;
        input = input.unpackedTo(start);
    } else {
        const auto format = bestFormat(input);
        const std::string folder = folderOfTrace(path);
        if (!format || (folder.empty() ? input.file->size() : sizeOfTree(folder)) < format->largeSize)
            return nullptr;
        if (!format->heedsMostChunks) {
            const auto start = File::temporary();
            start->append(input.file->read(0, kStartSize));
            input = input.unpackedTo(start);
        }
    }
    input.mostChunks = kPreviewChunks;
    auto recording = openRecording(std::move(input), progress);
    // They would be of the cut that was made here.
    recording->warnings.clear();
    for (StreamInfo& stream : recording->streams)
        stream.cutShort |= stream.chunkCount >= kPreviewChunks;
    return recording;
}

std::string folderOfTrace(const std::string& path)
{
    std::error_code ignored;
    if (fs::is_directory(path, ignored))
        return path;
    for (const Format& format : knownFormats()) {
        if (fs::path(path).filename() == format.folderMember && fs::is_regular_file(path, ignored) &&
            fs::exists(fs::absolute(path).replace_filename(format.secondMember), ignored) &&
            format.recognise(Input::of(path, File::open(path))) != Format::Match::No)
            return fs::absolute(path).parent_path();
    }
    return {};
}

void saveRecording(const Recording& recording, CacheWriter& writer)
{
    const auto formats = knownFormats();
    const auto format = std::ranges::find(formats, std::type_index(typeid(recording)),
                                          [](const Format& each) { return each.storage.kind; });
    if (format == formats.end())
        throw Failure("its format cannot be kept");
    writer(static_cast<size_t>(format - formats.begin()));
    format->storage.save(recording, writer);
}

std::shared_ptr<Recording> restoreRecording(Input input, CacheReader& reader, Progress& progress)
{
    size_t format = 0;
    reader(format);
    input.stored = &reader;
    return knownFormats().at(format).storage.restore(input, progress);
}

std::shared_ptr<Recording> reopenRecording(const Input& input, Progress& progress)
{
    return openRecording(input, progress);
}

} // namespace tracefin
