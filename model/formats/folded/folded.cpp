// Folded stacks, as flame graph tools and `tracefin export` write them: "main;draw;blend 70".

#include "model/base/text.h"
#include "model/formats/common/transcoder.h"
#include "model/formats/format.h"
#include "model/formats/text/line_reader.h"
#include "model/formats/text/unwrap.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

using namespace text;

struct FoldedLine {
    /// Outermost first, with semicolons between.
    Text frames;
    int64_t count = 0;
};

std::optional<FoldedLine> parseFolded(const Line& line)
{
    constexpr int64_t kMostCount = int64_t{1} << 53;
    Text frames = line.text;
    Text number = takeLastWhile(frames, [](char c) { return isDigit(c) || c == '.'; });
    const auto count = decimalOf(takeDigits(number));
    if (line.isTooLong || !count || *count > kMostCount || skipLastBlanks(frames) == 0)
        return std::nullopt;
    const bool roundsUp = take(number, ".") && number >= "5";
    return FoldedLine{frames, static_cast<int64_t>(*count) + (roundsUp ? 1 : 0)};
}

bool saysNothing(const Line& line)
{
    return line.text.empty() || line.text.starts_with("# ");
}

uint32_t stackOf(Text frames, StackTable& stacks)
{
    for (auto count = static_cast<size_t>(std::ranges::count(frames, ';')) + 1;
         count > StackTable::kMostFrames; --count)
        takeUntil(frames, ';');
    uint32_t stack = StackTable::kEmpty;
    while (!frames.empty()) {
        const Text name = takeUntil(frames, ';');
        stack = stacks.push(stack, stacks.add(name.empty() ? StackFrame::unknown()
                                                           : StackFrame{.function = std::string(name),
                                                                        .isKernel = name.ends_with("_[k]")}));
    }
    return stack;
}

std::shared_ptr<Recording> open(const Input& input, Progress& progress)
{
    const auto recording = std::make_shared<TranscodedRecording>();
    recording->format = "folded stacks";
    recording->tasks[Pid{1}].name = "all tasks";
    const auto file = unwrap(input, recording->warnings, progress).file;
    int64_t skipped = 0;
    int64_t firstSkipped = 0;
    Transcoder transcoder(*recording, Transcoder::Ties::ByStream);
    transcoder.write(1, [&](size_t, EventWriter& out) {
        const uint64_t size = file->size();
        int64_t number = 0;
        int64_t room = INT64_MAX / 2;
        LineReader reader(*file, progress);
        for (const Line* line = reader.next(); line; line = reader.next()) {
            progress.report(line->start, size);
            ++number;
            if (saysNothing(*line))
                continue;
            const auto folded = parseFolded(*line);
            if (!folded || folded->count > room) {
                firstSkipped = skipped++ == 0 ? number : firstSkipped;
            } else if (folded->count > 0) {
                room -= folded->count;
                out.begin(out.stream({}), out.type("", "samples"), Timestamp(), Pid{1});
                out.putStack(stackOf(folded->frames, recording->stacks));
                out.putSigned("count", folded->count);
            }
        }
    });
    transcoder.finish(progress);
    if (recording->streams.empty())
        throw Failure("it has folded stacks, but all their counts are 0.");
    if (skipped > 0)
        recording->warnings.push_back(
            fmt::format("Skipped {} without a stack and a count, or of over {} bytes; the first is line {}.",
                        counted(skipped, "line"), withCommas(kMostLineLength), firstSkipped));
    return recording;
}

/// Any prose may end in a number, so nearly all lines must, and some must have a caller.
Format::Match recognise(const Input& input)
{
    if (!input.file || contains(input.head, Text("\0", 1)))
        return Format::Match::No;
    size_t stacks = 0;
    size_t others = 0;
    bool hasCallers = false;
    const Progress progress;
    LineReader reader(*input.file, progress, 0, input.head.size());
    for (const Line* line = reader.next(); line && line->start < input.head.size(); line = reader.next()) {
        if (const auto folded = parseFolded(*line); folded && !saysNothing(*line)) {
            ++stacks;
            hasCallers |= contains(folded->frames, ";");
        } else if (!saysNothing(*line)) {
            ++others;
        }
    }
    return hasCallers && stacks > others ? Format::Match::Likely : Format::Match::No;
}

} // namespace

Format foldedFormat()
{
    return {"folded stacks", recognise, open, TranscodedRecording::storageOf<TranscodedRecording>()};
}

} // namespace tracefin
