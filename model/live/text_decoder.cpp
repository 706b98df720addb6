// Follows a trace in any text form. Each new run of lines is opened once on its own, to learn its times, so
// this file knows no dialect.

#include "model/base/text.h"
#include "model/formats/text/text.h"
#include "model/live/decoder.h"

#include <fmt/core.h>

namespace tracefin::live {
namespace {

/// A loaded snapshot holds a second copy of its text, and the transcoded events.
constexpr uint64_t kWeightOfByte = 3;
constexpr size_t kMostWithoutEvent = 16 << 20;
constexpr size_t kLongestHeader = 64 << 10;
/// Tools that merge the CPUs' buffers as they fill may print one CPU this far behind another.
constexpr Duration kMostDisorder = 5s;
/// The text reader takes this line for lines that were left out.
constexpr std::string_view kOmission = "[...]\n";

std::shared_ptr<TextRecording> openLines(const std::vector<std::string_view>& parts, Progress& progress)
{
    constexpr uint64_t kBytesPerJob = 1 << 20;
    const auto file = File::temporary();
    for (const std::string_view part : parts)
        file->append(part);
    return openText(Input::of({}, file), progress, kBytesPerJob);
}

/// From the first event to the last.
TimeRange timesOf(const Recording& recording)
{
    TimeRange times{kMaxTime, kMinTime};
    Chunk chunk;
    for (size_t stream = 0; stream < recording.streams.size(); ++stream) {
        const size_t count = recording.streams[stream].chunkCount;
        for (size_t index = 0; index < count; ++index) {
            recording.read(static_cast<StreamId>(stream), index, chunk);
            if (!chunk.events.empty())
                times = {std::min(times.start, chunk.events.front().time),
                         std::max(times.end, chunk.events.back().time)};
        }
    }
    return times;
}

/// The size of the lines at the start of `text` that begin in one of these ways.
size_t sizeOfLines(std::string_view text, std::initializer_list<std::string_view> starts)
{
    std::string_view rest = text;
    while (std::ranges::any_of(starts, [&](std::string_view start) { return rest.starts_with(start); }))
        takeUntil(rest, '\n');
    return text.size() - rest.size();
}

/// The frames of a stack belong to the event before them.
size_t sizeOfFrames(std::string_view text)
{
    return sizeOfLines(text, {" => ", "=> ", "\t"});
}

class TextDecoder final : public Decoder {
public:
    void feed(std::string_view bytes, Progress& progress) override
    {
        constexpr size_t kLookedAt = 64;
        if (m_horizon == kMinTime && m_pending.empty() && bytes.substr(0, kLookedAt).find('\0') != bytes.npos)
            throw Failure(
                "it is neither plain text in UTF-8 nor the stream of tracefin-record --stream, so it "
                "cannot be followed. Open it with tracefin or tracefin explain.");
        m_pending += bytes;
        const auto cut = attempt("", [&] { cutOff(m_pending.rfind('\n') + 1, progress); });
        if (m_startsOver)
            throw Failure("its time starts over. The machine has restarted, or the lines carry no time; for "
                          "function_graph, write funcgraph-abstime to trace_options.");
        if (cut)
            return;
        const std::string cause = cut.error().substr(2);
        if (m_pending.size() > kMostWithoutEvent)
            throw Failure(cause);
        const size_t lines = m_pending.rfind('\n') + 1;
        if (m_horizon == kMinTime && sizeOfLines(m_pending, {"#", "cpus=", "CPU", "\n", "\r\n"}) < lines &&
            !std::exchange(m_hasComplained, true))
            warnings.push_back("Waiting for an event: so far, " + cause);
    }

    void interrupt() override
    {
        m_pending.resize(m_pending.rfind('\n') + 1);
        m_pending += kOmission;
    }

    void finish(Progress& progress) override
    {
        if (m_horizon == kMinTime)
            return cutOff(m_pending.size(), progress);
        if (!m_pending.empty() && !m_startsOver && !attempt("", [&] { cutOff(m_pending.size(), progress); }))
            add(std::exchange(m_pending, {}), {m_horizon, m_horizon});
    }

    Opener opener() const override
    {
        return [header = m_header, start = m_start](const Segments& run, Progress& progress) {
            std::vector<std::string_view> parts;
            if (run.front()->times.start != start)
                parts.emplace_back(header);
            for (const Segment* earlier = nullptr; const auto& segment : run) {
                std::string_view text = segment->pieces.front()->bytes;
                if (earlier && hasHoleBetween(*earlier, *segment))
                    parts.push_back(kOmission);
                if (!earlier || hasHoleBetween(*earlier, *segment))
                    text.remove_prefix(segment->times.start == start ? 0 : sizeOfFrames(text));
                parts.push_back(text);
                earlier = segment.get();
            }
            return openLines(parts, progress);
        };
    }

private:
    /// Makes a segment of the first `size` bytes. Throws Failure, and keeps them, if no line is an event.
    void cutOff(size_t size, Progress& progress)
    {
        const std::string_view lines(m_pending.data(), size);
        const bool isFirst = m_horizon == kMinTime;
        const auto probe = openLines({m_header, lines.substr(isFirst ? 0 : sizeOfFrames(lines))}, progress);
        const TimeRange times = timesOf(*probe);
        m_startsOver = !isFirst && (times.end < m_horizon - kMostDisorder ||
                                    (times.start == Timestamp{} && m_horizon > Timestamp{1ns}));
        if (m_startsOver)
            return;
        if (!probe->strayLines.empty() && !std::exchange(m_hasStrayLines, true))
            warnings.push_back(fmt::format("Lines that are no events are skipped. The first is \"{:.80}\".",
                                           printable(probe->strayLines.front().text)));
        if (isFirst) {
            if (const size_t header = sizeOfLines(lines, {"#", "cpus="}); header <= kLongestHeader)
                m_header = lines.substr(0, header);
            m_start = m_horizon = times.start;
        }
        add(std::string(lines), {m_horizon, std::max(m_horizon, times.end + 1ns)});
        m_pending.erase(0, size);
    }

    void add(std::string lines, TimeRange times)
    {
        constexpr uint64_t kOverhead = 256;
        const uint64_t weight = kWeightOfByte * lines.size() + kOverhead;
        segments.push_back(std::make_shared<const Segment>(
            Segment{times, weight, {std::make_shared<const Piece>(Piece{std::move(lines)})}}));
        m_horizon = times.end;
    }

    std::string m_pending;
    /// The comments before the first event, which name the tracer and count the CPUs.
    std::string m_header;
    Timestamp m_start;
    Timestamp m_horizon = kMinTime;
    bool m_startsOver = false;
    bool m_hasComplained = false;
    bool m_hasStrayLines = false;
};

} // namespace

std::unique_ptr<Decoder> textDecoder()
{
    return std::make_unique<TextDecoder>();
}

} // namespace tracefin::live
