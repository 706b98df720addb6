#include "model/formats/chrome/chrome.h"

#include "model/base/text.h"
#include "model/formats/chrome/entry_reader.h"
#include "model/formats/common/transcoder.h"
#include "model/formats/text/text.h"

#include <fmt/core.h>

#include <deque>

namespace tracefin {
namespace {

using namespace chrome;
using trackevent::TrackRecording;

Format::Match recognise(const Input& input)
{
    std::string_view head = input.head;
    head.remove_prefix(head.starts_with("\xef\xbb\xbf") ? 3 : 0);
    head = trimmed(head);
    const size_t next = head.find_first_not_of(" \t\r\n,", 1);
    const char second = next == std::string_view::npos ? '\0' : head[next];
    const bool isObject = head.starts_with('{') && second == '"';
    const bool isList = head.starts_with('[') && (second == '{' || second == ']');
    if (!isObject && !isList)
        return Format::Match::No;
    const auto has = [&](const char* key) { return head.find(key) != std::string_view::npos; };
    return has("\"ph\"") || has("\"traceEvents\"") || has("\"systemTraceEvents\"") ? Format::Match::Certain
                                                                                   : Format::Match::Likely;
}

/// Splitting is serial, so each worker does a little of it before it parses. Pieces keep their numbers
/// whoever comes first.
class PieceFeed {
public:
    explicit PieceFeed(Splitter& splitter) : m_splitter(splitter) {}

    bool isExhausted() const { return m_isExhausted; }

    Piece take(size_t number)
    {
        const std::scoped_lock lock(m_mutex);
        while (m_pieces.size() <= number) {
            Piece& piece = m_pieces.emplace_back();
            if (!m_spare.empty()) {
                piece = std::move(m_spare.back());
                m_spare.pop_back();
            }
            m_isExhausted = !m_splitter.next(piece);
        }
        return std::move(m_pieces[number]);
    }

    void recycle(Piece piece)
    {
        const std::scoped_lock lock(m_mutex);
        m_spare.push_back(std::move(piece));
    }

private:
    Splitter& m_splitter;
    std::mutex m_mutex;
    std::deque<Piece> m_pieces;
    std::vector<Piece> m_spare;
    bool m_isExhausted = false;
};

std::vector<ParseStats> writeEntries(Splitter& splitter, TrackRecording& recording, Transcoder& transcoder)
{
    constexpr size_t kPiecesAtOnce = 128;
    PieceFeed feed(splitter);
    std::vector<ParseStats> stats;
    while (!feed.isExhausted()) {
        const size_t first = stats.size();
        stats.resize(first + kPiecesAtOnce);
        transcoder.write(kPiecesAtOnce, [&](size_t index, EventWriter& out) {
            Piece piece = feed.take(first + index);
            trackevent::TrackWriter writer(recording, out);
            stats[first + index] = readEntries(piece, writer);
            feed.recycle(std::move(piece));
        });
    }
    return stats;
}

void adopt(const std::vector<ParseStats>& pieces, TrackRecording& recording)
{
    int64_t unreadable = 0;
    int64_t unsoundArgs = 0;
    int64_t disordered = 0;
    for (const ParseStats& stats : pieces) {
        for (const auto& [owner, name] : stats.threadNames)
            recording.nameThread(owner, name);
        for (const auto& [process, name] : stats.processNames)
            recording.nameProcess(process, name);
        unreadable += stats.unreadable;
        unsoundArgs += stats.unsoundArgs;
        disordered += stats.disordered;
    }
    if (unreadable > 0)
        recording.warnings.push_back(fmt::format(
            "Left out {} with broken JSON, or without a phase or a time.", counted(unreadable, "event")));
    if (unsoundArgs > 0)
        recording.warnings.push_back(fmt::format(
            "Kept the args of {} as text, since they are broken JSON or nest past the limit of 1,024 levels.",
            counted(unsoundArgs, "event")));
    if (disordered > 0)
        recording.warnings.push_back(fmt::format("A thread's begins and ends step back in time in {}. They "
                                                 "were paired in the order of their times, "
                                                 "which is wrong if slices overlap without nesting.",
                                                 counted(disordered, "place")));
}

void copyField(const Field& field, const Event& event, EventWriter& out)
{
    const Value value = field.value(event);
    if (const auto* number = std::get_if<int64_t>(&value))
        out.putSigned(field.name, *number);
    else if (const auto* word = std::get_if<uint64_t>(&value))
        field.isAddress ? out.putAddress(field.name, *word) : out.putUnsigned(field.name, *word);
    else if (const auto* real = std::get_if<double>(&value))
        out.putReal(field.name, *real);
    else if (const auto* text = std::get_if<std::string>(&value))
        out.putText(field.name, *text);
    else if (field.isIn(event) && field.elementSize == 1)
        out.putBytes(field.name, field.bytes(event));
}

void copyStream(const Recording& from, StreamId id, EventWriter& out, const Progress& progress)
{
    const StreamInfo& info = from.streams[slot(id)];
    const StreamKey stream = out.stream({info.cpu, info.instance});
    Chunk chunk;
    std::string text;
    for (size_t index = 0; index < info.chunkCount; ++index) {
        progress.check();
        from.read(id, index, chunk);
        auto loss = chunk.losses.begin();
        for (size_t position = 0; const Event& event : chunk.events) {
            for (; loss != chunk.losses.end() && loss->beforeEvent == position; ++loss)
                out.lose(stream, loss->count);
            ++position;
            const EventType& type = from.schema[event.type];
            out.begin(stream, out.type(type.system(), type.name()), event.time, event.pid, event.flags,
                      event.preemptCount);
            for (const Field& field : type.fields())
                copyField(field, event, out);
            text.clear();
            from.print(event, text);
            out.putInfo(text);
        }
    }
}

/// Chrome on Android and ChromeOS puts ftrace's text into the file, as one string.
void addSystemTrace(const Input& input, Recording& recording, Transcoder& transcoder, Progress& progress)
{
    const auto text = attempt("Left out systemTraceEvents", [&] { return openText(input, progress); });
    if (!text)
        return recording.warnings.push_back(text.error());
    const Recording& system = **text;
    transcoder.write(system.streams.size(), [&](size_t stream, EventWriter& out) {
        copyStream(system, static_cast<StreamId>(stream), out, progress);
    });
    recording.tasks = system.tasks;
    recording.cpuCount = system.cpuCount;
    recording.explainsGaps = system.explainsGaps;
    recording.switchPrintFormat = system.switchPrintFormat;
    for (const std::string& warning : system.warnings)
        recording.warnings.push_back("In systemTraceEvents: " + warning);
}

} // namespace

std::shared_ptr<Recording> openChrome(const Input& input, Progress& progress, size_t pieceSize)
{
    const auto recording = std::make_shared<TrackRecording>();
    recording->format = "Chrome JSON";
    Transcoder transcoder(*recording, Transcoder::Ties::ByStream);
    Splitter splitter(*input.file, progress, pieceSize);
    const std::vector<ParseStats> stats = writeEntries(splitter, *recording, transcoder);
    recording->warnings = splitter.warnings();
    adopt(stats, *recording);
    if (splitter.systemTrace() && splitter.systemTrace()->size() > 0)
        addSystemTrace(input.unpackedTo(splitter.systemTrace()), *recording, transcoder, progress);
    transcoder.finish(progress);
    recording->numberThreads();

    if (recording->streams.empty() && !splitter.foundEvents())
        throw Failure("it is JSON, but no trace: it has no list \"traceEvents\".");
    if (recording->streams.empty() && !recording->warnings.empty())
        throw Failure("it is JSON, but none of it is an event of Chrome's format. " +
                      recording->warnings.back());
    return recording;
}

Format chromeFormat()
{
    return {"Chrome JSON", recognise,
            [](const Input& input, Progress& progress) { return openChrome(input, progress); },
            TranscodedRecording::storageOf<TrackRecording>()};
}

} // namespace tracefin
