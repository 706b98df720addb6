// A piece of the file owns the events whose first line starts within it, and with each of them every line up
// to the next event: frames of stacks, notices, prose. So pieces need not know of each other.

#include "model/formats/text/text.h"

#include "model/formats/common/transcoder.h"
#include "model/formats/text/rejoin.h"
#include "model/formats/text/survey.h"
#include "model/formats/text/unwrap.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

using namespace text;

/// Tells TaskStateCode that `prev_state` has the bits that TaskStateCode::currentValueOf gives.
constexpr const char* kCurrentStates =
    R"({ 1, "S" }, { 2, "D" }, { 4, "T" }, { 8, "t" }, { 16, "X" }, { 32, "Z" }, { 64, "P" }, { 128, "I" })";

void parseLine(LineParser& parser, const Line& line, Piece& piece)
{
    if (line.isTooLong)
        return piece.skipLine(StrayLine::Reason::TooLong);
    Text text = line.text;
    if (const auto count = text.starts_with('*') ? takeDroppedCount(text) : std::nullopt) [[unlikely]]
        piece.recordOmission(count);
    if (text.empty() || parser.parse(text) || readNotice(piece))
        return;
    piece.stats.exceedsCpuLimit |= exceedsCpuLimit(text);
    piece.skipLine(StrayLine::Reason::NoEvent);
}

/// Calls `advance` with the number of bytes done, now and then.
void parsePiece(const Dialect& dialect, const Source& source, uint64_t from, uint64_t to, Piece& piece,
                const std::function<void(uint64_t)>& advance)
{
    constexpr int64_t kLinesPerReport = 4096;
    const auto startsEvent = [&](const Line& line) {
        // A notice before the event belongs to the piece before.
        return !line.isTooLong && !line.text.starts_with("** ") && dialect.startsEvent(line.text) &&
               !(dialect.followsOthers && dialect.followsOthers(line.text));
    };
    LineReader reader(source.file, source.progress, from, to);
    const Line* line = reader.next();
    while (from > 0 && line && line->start < to && !startsEvent(*line))
        line = reader.next();
    if (!line || line->start >= to)
        return;

    const auto parser = dialect.makeParser(piece, source);
    for (; line && (line->start < to || !startsEvent(*line)); line = reader.next()) {
        piece.enter(*line);
        parseLine(*parser, *line, piece);
        if (piece.stats.lineCount % kLinesPerReport == 0)
            advance(line->start - std::exchange(from, line->start));
    }
    parser->finish(line != nullptr);
    piece.finish(line != nullptr);
    advance(to - std::min(from, to));
}

std::string inQuotes(Text line)
{
    constexpr size_t kShown = 80;
    return '"' + printable(validUtf8(line.substr(0, kShown))) + (line.size() > kShown ? "…\"" : "\"");
}

[[noreturn]] void refuse(const Survey& survey)
{
    const std::string start =
        survey.firstLine.empty() ? "all its lines are blank" : "it starts with " + inQuotes(survey.firstLine);
    if (!survey.advice.empty())
        throw Failure(std::string(survey.advice));
    if (survey.hasLongLines)
        throw Failure("no line of it is an event, and lines longer than the limit of " +
                      withCommas(kMostLineLength) + " bytes are not read; " + start + '.');
    if (survey.exceedsCpuLimit)
        throw Failure("its lines name CPUs past the limit of " + withCommas(kMostCpus) + " CPUs; " + start +
                      '.');
    if (survey.hasTracerHeader)
        throw Failure("it has no events; " + start +
                      ". Check that events were enabled and that tracing_on was 1.");
    throw Failure("its format is not known, and no line of it is an event; " + start +
                  ". As text, Tracefin opens what ftrace, trace-cmd report, perf script, perf trace, atrace "
                  "and uftrace replay print.");
}

void warnOfSkippedLines(const ParseStats& stats, std::vector<std::string>& warnings)
{
    const int64_t others = stats.strayLineCount - stats.longLineCount - (stats.lastLineIsCut ? 1 : 0);
    if (others > 0) {
        const auto first = std::ranges::find_if(stats.strayLines, [](const StrayLine& line) {
            return line.reason <= StrayLine::Reason::Damaged;
        });
        warnings.push_back(
            fmt::format("{} skipped", others == 1 ? "1 line is not an event and was"
                                                  : counted(others, "line") + " are not events and were"));
        if (first != stats.strayLines.end())
            warnings.back() += fmt::format("{} line {}, {}", others == 1 ? ":" : "; the first is",
                                           first->number, inQuotes(first->text));
        warnings.back() += '.';
    }
    if (stats.longLineCount > 0)
        warnings.push_back(fmt::format("Skipped {} longer than the limit of {} bytes.",
                                       counted(stats.longLineCount, "line"), withCommas(kMostLineLength)));
    if (stats.damagedCount > 0)
        warnings.push_back(fmt::format("Fields are missing from {}, first on line {}; the lines seem cut. "
                                       "What ran after such a switch or interrupt is not known.",
                                       counted(stats.damagedCount, "event"), stats.firstDamagedLine));
    if (stats.exceedsCpuLimit)
        warnings.push_back("Some skipped lines name CPUs past the limit of " + withCommas(kMostCpus) +
                           " CPUs.");
    if (stats.omissionCount > 0)
        warnings.push_back(
            fmt::format("The text says that {} were dropped or left out, in {}, first on line {}. What ran "
                        "there is not known.",
                        stats.omittedLineCount > 1 ? counted(stats.omittedLineCount, "line") : "lines",
                        counted(stats.omissionCount, "place"), stats.firstOmissionLine));
    if (stats.lastLineIsCut)
        warnings.push_back(fmt::format("The last line, {}, is cut and was skipped.", stats.lineCount));
}

/// What the Transcoder needs to know before it finishes, and all that does not depend on it.
void describe(TextRecording& recording, const Dialect& dialect, ParseStats& stats)
{
    const auto has = [&](LineHead::Clock clock) { return stats.hasClock[slot(clock)]; };
    recording.format = stats.isReport && &dialect == &kFtrace ? "trace-cmd report text" : dialect.name;
    recording.kernel = stats.kernel;
    recording.cpuCount = stats.cpuCount;
    recording.facts = stats.facts;
    if (!stats.tracer.empty() && stats.tracer != "nop")
        recording.facts.insert(recording.facts.begin(), {"Tracer", stats.tracer});
    if (stats.hasStateLetters)
        recording.switchPrintFormat = kCurrentStates;
    recording.clockIsNanoseconds = !has(LineHead::Clock::Counts) || has(LineHead::Clock::Seconds);
    recording.clock = !recording.clockIsNanoseconds    ? "counting"
                      : has(LineHead::Clock::Relative) ? "relative"
                                                       : "";
    recording.explainsGaps = !stats.kernelLostEvents;
    recording.tasks = std::move(stats.tasks);
    std::erase_if(recording.tasks,
                  [](const auto& task) { return task.second.name.empty() && !task.second.process; });

    recording.warnings.insert(recording.warnings.end(), stats.warnings.begin(), stats.warnings.end());
    warnOfSkippedLines(stats, recording.warnings);
    recording.strayLines = std::move(stats.strayLines);
    recording.strayLineCount = stats.strayLineCount;
}

/// Null if no line is wrapped. Looking takes a pass over the file, which a few stray lines in a large one are
/// not worth: what people copy from a terminal or a mail is small.
std::shared_ptr<File> rejoinedIfWrapped(const File& file, const Dialect& dialect, const ParseStats& stats,
                                        std::vector<std::string>& warnings, Progress& progress)
{
    constexpr int64_t kFewEvents = 100'000;
    const bool isWorthLooking = stats.strayLineCount > 0 && (stats.eventCount < kFewEvents ||
                                                             stats.strayLineCount > stats.eventCount / 1000);
    if (!isWorthLooking || stats.longLineCount > 0 || (&dialect != &kFtrace && &dialect != &kPerfScript))
        return nullptr;
    return rejoined(file, dialect, warnings, progress);
}

std::shared_ptr<TextRecording> readText(std::shared_ptr<File> text, std::vector<std::string> warnings,
                                        size_t mostChunks, uint64_t pieceSize, bool mayBeWrapped,
                                        Progress& progress)
{
    auto recording = std::make_shared<TextRecording>();
    recording->source = std::move(text);
    recording->warnings = warnings;
    const File& file = *recording->source;
    // Taken once, since the file may shrink or grow meanwhile.
    const uint64_t size = file.size();
    const Survey survey = surveyText(file, size, progress);
    if (!survey.dialect || size == 0)
        refuse(survey);

    constexpr size_t kChunksPerPiece = 4;
    const uint64_t wholePieces = (size + pieceSize - 1) / pieceSize;
    const Source source{file, progress,
                        std::min<uint64_t>(wholePieces, std::max<size_t>(mostChunks / kChunksPerPiece, 1)) *
                            pieceSize};
    const uint64_t step = survey.needsHistory ? source.end : pieceSize;
    std::vector<ParseStats> pieces(source.end / step);
    std::atomic<uint64_t> done = 0;
    Transcoder transcoder(*recording, Transcoder::Ties::AsWritten);
    transcoder.write(pieces.size(), [&](size_t index, EventWriter& out) {
        Piece piece(out, pieces[index]);
        parsePiece(*survey.dialect, source, index * step, (index + 1) * step, piece,
                   [&](uint64_t bytes) { progress.report(std::min(done += bytes, source.end), source.end); });
    });

    ParseStats stats;
    for (ParseStats& piece : pieces)
        stats.append(std::exchange(piece, {}));
    if (auto whole =
            mayBeWrapped ? rejoinedIfWrapped(file, *survey.dialect, stats, warnings, progress) : nullptr)
        return readText(std::move(whole), std::move(warnings), mostChunks, pieceSize, false, progress);
    if (stats.eventCount == 0 && pieces.size() * step >= size)
        refuse(survey);
    transcoder.loseEverywhere(stats.lastOmissions);
    describe(*recording, *survey.dialect, stats);
    transcoder.finish(progress);
    // The header counts what was overwritten for all CPUs together.
    const auto wrapped = std::ranges::find(recording->streams, stats.firstOverwrittenCpu, &StreamInfo::cpu);
    if (wrapped != recording->streams.end())
        wrapped->reportedLoss = stats.overwritten;
    return recording;
}

Format::Match recognise(const Input& input)
{
    if (!input.file)
        return Format::Match::No;
    // JSON may hold a trace's text, and has a reader of its own.
    const Text start = trimmed(input.head);
    if (start.starts_with('{') || (start.starts_with('[') && trimmed(start.substr(1)).starts_with('{')))
        return Format::Match::Perhaps;
    if (isWrapped(input.head))
        return Format::Match::Likely;
    const bool isBinary = contains(input.head, Text("\0", 1));
    if (surveyText(*input.file, input.head.size(), Progress()).dialect)
        return isBinary ? Format::Match::Likely : Format::Match::Certain;
    return isBinary ? Format::Match::No : Format::Match::Perhaps;
}

} // namespace

std::shared_ptr<TextRecording> openText(const Input& input, Progress& progress, uint64_t pieceSize)
{
    std::vector<std::string> warnings;
    auto text = unwrap(input, warnings, progress).file;
    return readText(std::move(text), std::move(warnings), input.mostChunks, pieceSize,
                    input.mostChunks == SIZE_MAX, progress);
}

Format textFormat()
{
    return {"the text of ftrace, trace-cmd report, perf, atrace and uftrace replay",
            recognise,
            [](const Input& input, Progress& progress) -> std::shared_ptr<Recording> {
                return openText(input, progress);
            },
            TranscodedRecording::storageOf<TextRecording>(),
            true,
            48 << 20};
}

} // namespace tracefin
