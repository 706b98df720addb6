#include "model/formats/perfetto/perfetto.h"

#include "model/base/text.h"
#include "model/formats/common/transcoder.h"
#include "model/formats/perfetto/ftrace_reader.h"
#include "model/formats/perfetto/sample_reader.h"
#include "model/formats/perfetto/statistics.h"
#include "model/formats/perfetto/track_reader.h"

#include <fmt/format.h>

#include <set>

namespace tracefin {
namespace {

using namespace perfetto;
using trackevent::TrackRecording;

/// There is no magic number, and text may start with a line break too. Text has no other control characters.
Format::Match recognise(const Input& input)
{
    constexpr size_t kConvincing = 4;
    const auto frame = frameOf(input.head);
    const auto isBinary = [](char c) { return c >= 0 && c < '\t'; };
    if (!frame || std::ranges::none_of(input.head, isBinary))
        return Format::Match::No;
    const size_t count = countPackets(input.head, kConvincing);
    return count == kConvincing                           ? Format::Match::Certain
           : count > 0 || frame->size > input.head.size() ? Format::Match::Likely
                                                          : Format::Match::No;
}

class PieceReader {
public:
    PieceReader(const Survey& survey, Piece& piece, TrackRecording& recording, EventWriter& out)
        : m_survey(survey),
          m_piece(piece),
          m_tracks(recording, out),
          m_ftrace(piece, out, troubles),
          m_trackEvents(m_tracks),
          m_samples(recording.stacks, out, troubles)
    {
    }

    void read()
    {
        thread_local std::string buffer;
        uint64_t number = m_piece.firstPacket;
        for (const Extent& extent : m_piece.extents) {
            buffer.resize(std::max(buffer.size(), extent.size));
            Text rest(buffer.data(), extent.file->read(extent.offset, buffer.data(), extent.size));
            for (auto frame = frameOf(rest); frame && frame->size <= rest.size(); frame = frameOf(rest)) {
                try {
                    readPacket(rest.substr(frame->headSize, frame->size - frame->headSize), number++);
                } catch (const Malformed&) {
                    ++troubles.damagedPackets;
                }
                rest.remove_prefix(frame->size);
            }
        }
    }

    Troubles troubles;

private:
    void readPacket(Text bytes, uint64_t number)
    {
        const Packet packet(bytes);
        if (!m_sequence || packet.sequence != m_sequenceId) {
            const auto strings = m_survey.strings.find(packet.sequence);
            if (strings == m_survey.strings.end())
                throw Malformed(); // The file has changed since the survey.
            m_sequenceId = packet.sequence;
            m_sequence = &m_piece.sequences[packet.sequence];
            m_strings = &strings->second;
        }
        const auto stamp = m_sequence->advance(packet);
        const PacketContext context{m_survey, *m_sequence, *m_strings, number};
        switch (packet.kind) {
        case PacketField::TrackEvent:
            return m_trackEvents.read(packet.data, timeOf(packet, stamp), context);
        case PacketField::Ftrace:
            return isForeign(packet) ? void() : m_ftrace.read(packet.data, context);
        case PacketField::PerfSample:
            if (const auto time = timeOf(packet, stamp); time && !isForeign(packet))
                m_samples.read(packet.data, *time, context);
            return;
        case PacketField::SysStats:
        case PacketField::ProcessStats:
            if (const auto time = timeOf(packet, stamp); time && !isForeign(packet))
                (packet.kind == PacketField::SysStats ? readSystemStatistics
                                                      : readProcessStatistics)(packet.data, *time, m_tracks);
        }
    }

    bool isForeign(const Packet& packet)
    {
        const bool isForeign = m_survey.machine && packet.machine != m_survey.machine;
        troubles.foreignPackets += isForeign ? 1 : 0;
        return isForeign;
    }

    /// Empty if the packet has to be left out.
    std::optional<Timestamp> timeOf(const Packet& packet, const std::optional<Sequence::Time>& stamp)
    {
        const auto isInRange = [](int64_t time) { return time > nanos(kMinTime) && time < nanos(kMaxTime); };
        if (packet.needsState && !m_sequence->isIntact)
            ++troubles.packetsAfterLoss;
        else if (!stamp)
            ++troubles.packetsWithoutTime;
        else if (!isInRange(static_cast<int64_t>(stamp->nanoseconds)))
            ++troubles.packetsOutOfRange;
        else
            return troubles.convert(m_survey.clocks, stamp->clock, stamp->nanoseconds);
        return std::nullopt;
    }

    const Survey& m_survey;
    Piece& m_piece;
    trackevent::TrackWriter m_tracks;
    FtraceReader m_ftrace;
    TrackReader m_trackEvents;
    SampleReader m_samples;
    uint32_t m_sequenceId = 0;
    Sequence* m_sequence = nullptr;
    const InternedStrings* m_strings = nullptr;
};

/// "12 power_rails, 45 android_log". Perfetto's notes on its own working are not worth a mention.
std::string unreadPackets(const std::map<uint32_t, int64_t>& counts)
{
    static const std::set<uint32_t> kReadOrBookkeeping{0,  1,  2,  6,  7,  9,  11, 33, 34, 35, 36,
                                                       43, 44, 45, 50, 60, 66, 69, 72, 78, 89, 133};
    static const std::map<uint32_t, const char*> kNames{{4, "inode_file_map"},
                                                        {5, "chrome_events"},
                                                        {37, "profile_packet"},
                                                        {38, "battery"},
                                                        {39, "android_log"},
                                                        {40, "power_rails"},
                                                        {46, "trigger"},
                                                        {47, "packages_list"},
                                                        {51, "chrome_metadata"},
                                                        {52, "gpu_counter_event"},
                                                        {53, "gpu_render_stage_event"},
                                                        {54, "streaming_profile_packet"},
                                                        {56, "heap_graph"},
                                                        {57, "graphics_frame_event"},
                                                        {67, "cpu_info"},
                                                        {71, "gpu_mem_total_event"},
                                                        {76, "frame_timeline_event"},
                                                        {84, "statsd_atom"}};
    std::vector<std::string> parts;
    for (const auto& [kind, count] : counts) {
        if (!kReadOrBookkeeping.contains(kind))
            parts.push_back(withCommas(count) + ' ' +
                            (kNames.contains(kind) ? kNames.at(kind) : fmt::format("of kind {}", kind)));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::string> warningsOf(const Survey& survey, const std::vector<Troubles>& pieces)
{
    std::vector<std::string> warnings;
    const auto warn = [&](int64_t count, const char* noun, const char* text) {
        if (count > 0)
            warnings.push_back(fmt::format(fmt::runtime(text), counted(count, noun)));
    };
    const auto total = [&](int64_t Troubles::* count) {
        int64_t sum = 0;
        for (const Troubles& troubles : pieces)
            sum += troubles.*count;
        return sum;
    };
    if (survey.damage.isCut)
        warnings.emplace_back("The file is cut short within a packet. The packets before it were read.");
    warn(static_cast<int64_t>(survey.damage.skippedBytes), "damaged byte", "Skipped {} between packets.");
    warn(total(&Troubles::damagedPackets) + survey.damagedArchives, "damaged packet",
         "Left out all or part of {}.");
    warn(total(&Troubles::packetsAfterLoss), "packet",
         "Left out {} whose names and times were in packets that Perfetto lost.");
    warn(total(&Troubles::packetsWithoutTime), "packet", "Left out {} without a time.");
    warn(total(&Troubles::packetsOutOfRange), "packet", "Left out {} whose time is over 126 years from 0.");
    static_assert(kMostCpus == 8192);
    warn(total(&Troubles::bundlesPastCpuLimit), "bundle", "Left out {} from past the limit of 8,192 CPUs.");
    std::ranges::move(survey.losses.warnings(), std::back_inserter(warnings));
    warn(total(&Troubles::lostSamples), "stack sample", "Perfetto lost {}.");
    warn(total(&Troubles::foreignPackets), "packet", "Left out {} from the kernels of other machines.");
    warn(total(&Troubles::unrelatedTimes), "time",
         "Took {} as written, since no snapshot ties their clock to the trace's.");
    warn(survey.clocksWithoutSequence, "clock",
         "Found {} private to a sequence, in packets that name no sequence.");
    if (const std::string unread = unreadPackets(survey.packetCounts); !unread.empty())
        warnings.push_back("Tracefin does not read these kinds of packet: " + unread + '.');
    return warnings;
}

} // namespace

std::shared_ptr<Recording> openPerfetto(const Input& input, Progress& progress, size_t pieceSize)
{
    const auto recording = std::make_shared<TrackRecording>();
    recording->format = "Perfetto";
    Survey survey = surveyFile(input, pieceSize, *recording, progress);
    recording->clock = survey.clocks.primaryName();

    Transcoder transcoder(*recording, Transcoder::Ties::ByStream);
    const size_t count = survey.pieces.size();
    std::vector<Troubles> troubles(count);
    transcoder.write(count, [&](size_t piece, EventWriter& out) {
        progress.report(count + 3 * piece, 4 * count);
        PieceReader reader(survey, survey.pieces[piece], *recording, out);
        reader.read();
        troubles[piece] = reader.troubles;
    });
    transcoder.finish(progress);
    recording->numberThreads();
    // Perfetto's own tools count stack samples apart from events.
    const auto isSample = [](const EventType* type) {
        return type->system().empty() && type->find("callchain");
    };
    if (std::ranges::any_of(recording->schema.types(), isSample)) {
        for (const EventType* type : recording->schema.types()) {
            if (!isSample(type))
                recording->countedTypes.push_back(type->id());
        }
    }
    for (const Troubles& piece : troubles) {
        for (const auto& [thread, process] : piece.sampledProcesses) {
            auto& known = recording->tasks[thread].process;
            known = known.value_or(process);
        }
    }

    for (StreamInfo& stream : recording->streams) {
        stream.reportedLoss = stream.cpu ? survey.lostEvents[slot(*stream.cpu)] : 0;
        stream.cutShort = stream.cpu && survey.losses.mayEndEarly(slot(*stream.cpu));
        survey.kernelLostEvents |= stream.reportedLoss > 0;
    }
    recording->explainsGaps = !survey.kernelLostEvents;
    recording->warnings = warningsOf(survey, troubles);
    if (recording->streams.empty() && !recording->warnings.empty())
        throw Failure("it starts like a Perfetto trace, but has no events. " + recording->warnings.front());
    return recording;
}

Format perfettoFormat()
{
    return {"Perfetto", recognise,
            [](const Input& input, Progress& progress) { return openPerfetto(input, progress); },
            TranscodedRecording::storageOf<TrackRecording>()};
}

} // namespace tracefin
