// The Common Trace Format, as LTTng writes it: folders that each have a `metadata` and some streams.

#include "model/base/text.h"
#include "model/formats/common/kallsyms_file.h"
#include "model/formats/common/transcoder.h"
#include "model/formats/ctf/cut_streams.h"
#include "model/formats/ctf/decoder_process.h"
#include "model/formats/ctf/event_reader.h"
#include "model/formats/format.h"
#include "model/kernel/symbols.h"

#include <fmt/format.h>

#include <filesystem>

namespace tracefin {
namespace ctf {
namespace {

namespace fs = std::filesystem;

class CtfRecording final : public TranscodedRecording {
public:
    explicit CtfRecording(std::string kallsyms) : m_symbols(std::move(kallsyms)) {}

    static std::shared_ptr<Recording> restore(const Input& input, Progress& progress)
    {
        auto recording = std::make_shared<CtfRecording>(givenKallsyms(input.symbols, progress));
        recording->load(input);
        return recording;
    }

    std::string_view symbol(uint64_t address) const override { return m_symbols.find(address).name; }

private:
    KernelSymbols m_symbols;
};

/// Packets in either byte order, plain text, or the JSON of CTF 2.
bool isMetadata(std::string_view head)
{
    return head.starts_with("\x57\x1d\xd1\x75") || head.starts_with("\x75\xd1\x1d\x57") ||
           head.starts_with("/* CTF 1.") || head.starts_with("\x1e{");
}

/// A session keeps its traces in folders such as kernel/ and ust/uid/1000/64-bit/.
std::vector<std::string> tracesIn(const fs::path& top)
{
    constexpr size_t kMostFolders = 2000;
    constexpr size_t kMagicSize = 16;
    std::vector<fs::path> folders{top};
    std::vector<std::string> traces;
    for (size_t index = 0; index < std::min(folders.size(), kMostFolders); ++index) {
        std::error_code error;
        const fs::path metadata = folders[index] / "metadata";
        if (fs::is_regular_file(metadata, error) &&
            isMetadata(attempt("", [&] { return File::open(metadata)->read(0, kMagicSize); }).value_or(""))) {
            traces.push_back(folders[index]);
            continue;
        }
        for (fs::directory_iterator entry(folders[index], error), end; entry != end; entry.increment(error)) {
            if (entry->is_directory(error) && !entry->is_symlink(error))
                folders.push_back(entry->path());
        }
    }
    std::ranges::sort(traces);
    return traces;
}

uint64_t sizeOf(const std::vector<std::string>& folders)
{
    uint64_t size = 0;
    std::error_code error;
    for (const std::string& folder : folders) {
        for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
            size += entry->is_regular_file(error) ? entry->file_size(error) : 0;
    }
    return size;
}

std::shared_ptr<Recording> open(const Input& input, Progress& progress)
{
    const fs::path path = fs::absolute(input.path);
    if (input.file && path.filename() != "metadata")
        throw Failure(
            "it is the metadata of a CTF trace, without its streams. Unpack the trace, and open its folder.");
    const std::vector<std::string> traces = tracesIn(input.file ? path.parent_path() : path);
    const auto recording = std::make_shared<CtfRecording>(givenKallsyms(input.symbols, progress));
    recording->format = "CTF";

    std::optional<std::string> error;
    CutStreams cut(traces);
    size_t count = 0;
    Timestamp reached;
    Transcoder transcoder(*recording, Transcoder::Ties::AsWritten);
    transcoder.write(1, [&](size_t, EventWriter& out) {
        // The library does not say how far it has read.
        constexpr uint64_t kUsualEventSize = 40;
        const uint64_t expected = sizeOf(traces) / kUsualEventSize;
        EventReader reader(*recording, out);
        struct Enough {};
        constexpr size_t kEventsPerChunk = 1000;
        const auto take = [&](Message& message) {
            if (count / kEventsPerChunk >= input.mostChunks)
                throw Enough{};
            if (message.kind == Message::Kind::Event) {
                progress.report(std::min<uint64_t>(++count, expected), expected);
                reached = message.time;
            }
            reader.take(message);
        };
        try {
            do
                error = readMessages(cut.folders(), take, progress);
            while (error && count == 0 && cut.mend(*error, progress));
        } catch (const Enough&) {
            error.reset();
        }
        reader.finish();
    });
    if (count == 0 && !error && !cut.names().empty())
        error = "its streams are cut or damaged";
    if (count == 0)
        throw Failure(error
                          ? fmt::format("it is a CTF trace that cannot be read: {}. Tracefin reads CTF 1.8.",
                                        printable(*error))
                          : "it is a CTF trace without events. Check that events were enabled, and that the "
                            "session was started.");
    transcoder.finish(progress);
    // Which CPUs those files were of is not known.
    for (StreamInfo& stream : recording->streams)
        stream.cutShort = !cut.names().empty();
    if (!cut.names().empty())
        recording->warnings.push_back(
            printable(fmt::format("These streams are cut or damaged, and their ends were left out: {}.",
                                  fmt::join(cut.names(), ", "))));
    if (error)
        recording->warnings.push_back(
            fmt::format("The trace is cut or damaged, and was read only up to {}: {}.",
                        formatSeconds(reached), printable(*error)));
    return recording;
}

Format::Match recognise(const Input& input)
{
    return (input.file ? isMetadata(input.head) : !tracesIn(input.path).empty()) ? Format::Match::Likely
                                                                                 : Format::Match::No;
}

} // namespace
} // namespace ctf

Format ctfFormat()
{
    return {"CTF (LTTng)", ctf::recognise, ctf::open, Storage::of<ctf::CtfRecording>(),
            true,          8 << 20,        "metadata"};
}

} // namespace tracefin
