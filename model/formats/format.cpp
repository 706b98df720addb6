#include "model/formats/format.h"

#include "model/base/text.h"
#include "model/formats/common/encoding.h"
#include "model/formats/common/kallsyms_file.h"
#include "model/formats/common/unpack.h"
#include "model/kernel/kernel_recording.h"

#include <unistd.h>

#include <filesystem>

namespace tracefin {
namespace {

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
    inner.symbols = symbols;
    return inner;
}

std::shared_ptr<Recording> openPreview(const std::string& path, Progress& progress)
{
    constexpr uint64_t kLargeFile = 48 << 20;
    constexpr size_t kPreviewChunks = 32;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) ||
        std::filesystem::file_size(path, ignored) < kLargeFile)
        return nullptr;
    Input input = Input::of(path, File::open(path));
    input.mostChunks = kPreviewChunks;
    const auto format = needsUnpacking(*input.file) ? std::nullopt : bestFormat(input);
    if (!format || !format->offersPreview)
        return nullptr;
    auto recording = format->open(input, progress);
    for (StreamInfo& stream : recording->streams)
        stream.cutShort |= stream.chunkCount >= kPreviewChunks;
    return recording;
}

std::shared_ptr<Recording> openRecording(const std::string& path, Progress& progress,
                                         const SymbolSources& symbols)
{
    std::error_code ignored;
    Input input{path};
    if (path == "-")
        input = Input::of(path, spool(STDIN_FILENO, progress));
    else if (std::filesystem::is_other(path, ignored))
        input = Input::of(path, spool(File::open(path)->descriptor(), progress));
    else if (!std::filesystem::is_directory(path, ignored))
        input = Input::of(path, File::open(path));
    input.symbols = symbols;
    return openRecording(std::move(input), progress);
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
    // A trace.dat has its own kallsyms, unless that was recorded without privilege or left out.
    if (auto* kernel = dynamic_cast<KernelRecording*>(recording.get());
        kernel && !input.symbols.kallsyms.empty())
        kernel->kallsyms = [text = givenKallsyms(input.symbols, progress)] { return text; };
    recording->warnings.insert(recording->warnings.begin(), warnings.begin(), warnings.end());
    return recording;
}

} // namespace tracefin
