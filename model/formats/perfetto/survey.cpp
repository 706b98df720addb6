#include "model/formats/perfetto/survey.h"

#include "model/formats/perfetto/numbers.h"

namespace tracefin::perfetto {
namespace {

/// The last of a run of packed varints, without decoding those before it.
uint64_t lastNumber(const WireField& field)
{
    if (field.bytes.empty())
        return field.value;
    const char* start = field.bytes.end() - 1;
    while (start > field.bytes.begin() && start[-1] & 0x80)
        --start;
    return protozero::decode_varint(&start, field.bytes.end());
}

std::optional<Runner> lastRunner(Text compact)
{
    std::array<WireField, CompactField::Count> last;
    std::vector<Text> names;
    forEachField(compact, [&](const WireField& field) {
        if (field.number == CompactField::Names)
            names.push_back(field.bytes);
        else if (field.number < last.size() && (!field.hasBytes() || !field.bytes.empty()))
            last[field.number] = field;
    });
    if (!last[CompactField::SwitchPid].number)
        return std::nullopt;
    const uint64_t name = lastNumber(last[CompactField::SwitchName]);
    return Runner{static_cast<int64_t>(lastNumber(last[CompactField::SwitchPid])),
                  static_cast<int64_t>(lastNumber(last[CompactField::SwitchPriority])),
                  std::string(name < names.size() ? names[name] : Text())};
}

class Surveyor {
public:
    Surveyor(const Input& input, size_t pieceSize, trackevent::TrackRecording& recording)
        : m_expansion(input.expansion), m_pieceSize(pieceSize), m_recording(recording)
    {
    }

    void visit(Text bytes, const Extent& extent, bool mayBeCompressed = true)
    {
        if (mayBeCompressed && std::exchange(m_nextOffset, extent.offset + extent.size) != extent.offset)
            survey.losses.recordDamage();
        extend(extent);
        const uint64_t number = m_packetCount++;
        try {
            const Packet packet(bytes);
            ++survey.packetCounts[packet.kind];
            if (number == 0)
                m_firstMachine = packet.machine;
            const auto time = advanceSequence(packet, number);
            if (packet.kind != PacketField::Deflated && packet.kind != PacketField::Zstd)
                learn(packet, extent, time);
            else if (mayBeCompressed)
                visitCompressed(packet);
            else
                ++survey.damagedArchives;
        } catch (const Malformed&) {
            survey.losses.recordDamage(); // It is counted when its piece is read.
        }
    }

    void finish()
    {
        const uint64_t machine = survey.machine.value_or(m_firstMachine);
        survey.clocks.link(machine);
        survey.tracks.inherit();
        survey.losses.finish(survey.clocks);
        for (const Listing& listing : m_listings) {
            const auto time = listing.time
                                  ? survey.clocks.convert(listing.time->clock, listing.time->nanoseconds)
                                  : std::nullopt;
            if (listing.machine == machine)
                recordTask(listing.thread, listing.process, listing.name, time.value_or(kMaxTime));
        }
    }

    Survey survey;

private:
    /// A thread in a process tree.
    struct Listing {
        int64_t thread;
        int64_t process;
        std::string name;
        uint64_t machine;
        std::optional<Sequence::Time> time;
    };

    void extend(const Extent& extent)
    {
        if (survey.pieces.empty() || m_bytesInPiece >= m_pieceSize) {
            survey.pieces.push_back({.firstPacket = m_packetCount});
            m_bytesInPiece = 0;
        }
        m_bytesInPiece += extent.size;
        std::vector<Extent>& extents = survey.pieces.back().extents;
        if (!extents.empty() && extents.back().file == extent.file &&
            extents.back().offset + extents.back().size == extent.offset)
            extents.back().size += extent.size;
        else
            extents.push_back(extent);
    }

    std::optional<Sequence::Time> advanceSequence(const Packet& packet, uint64_t number)
    {
        auto& [sequence, pieceCount] = m_sequences[packet.sequence];
        if (std::exchange(pieceCount, survey.pieces.size()) != survey.pieces.size()) {
            survey.pieces.back().sequences.emplace(packet.sequence, sequence);
            survey.strings.try_emplace(packet.sequence);
        }
        const auto time = sequence.advance(packet);
        if (packet.followsLoss)
            survey.losses.recordDrop(packet.sequence);
        if (!packet.interned.empty())
            survey.strings[packet.sequence].add(packet.interned, number);
        if (packet.kind != PacketField::TrackEvent || !survey.tracks.hasIncrementalCounters())
            return time;
        m_samples.clear();
        forEachField(packet.data, [this](const WireField& field) { m_samples.take(field); });
        const WireField track = fieldOf(packet.data, EventField::Track);
        m_samples.resolve(track.number ? track.value : sequence.defaultTrack.value_or(0), survey.tracks,
                          sequence, [](const Track&, double, bool) {});
        return time;
    }

    void visitCompressed(const Packet& packet)
    {
        std::string content = inflated(packet.data, packet.kind == PacketField::Zstd);
        m_expansion.within(m_packedBytes += packet.data.size(), m_unpackedBytes += content.size());
        const size_t whole = sizeOfWholePackets(content);
        const bool isWhole = whole > 0 && whole == content.size();
        content.resize(whole);
        survey.damagedArchives += isWhole ? 0 : 1;
        if (!m_spool)
            m_spool = File::temporary();
        Extent extent{m_spool, m_spool->append(content)};
        for (Text rest = content; const auto frame = frameOf(rest); rest.remove_prefix(extent.size)) {
            extent.offset += std::exchange(extent.size, frame->size);
            visit(rest.substr(frame->headSize, frame->size - frame->headSize), extent, false);
        }
        if (!isWhole)
            survey.losses.recordDamage();
    }

    void learn(const Packet& packet, const Extent& extent, const std::optional<Sequence::Time>& time)
    {
        switch (packet.kind) {
        case PacketField::TrackEvent:
        case PacketField::SysStats:
        case PacketField::ProcessStats:
            return time ? survey.losses.recordTime(time->clock, time->nanoseconds) : void();
        case PacketField::TraceStats:
            return learnWraps(packet.data);
        case PacketField::Ftrace:
            survey.machine = survey.machine.value_or(packet.machine);
            return packet.machine == survey.machine ? learnBundle(packet, extent) : void();
        case PacketField::ClockSnapshot:
            for (const ClockReading& reading : readingsOf(packet.data))
                survey.clocksWithoutSequence += isPrivateClock(reading.id) && packet.sequence == 0 ? 1 : 0;
            return survey.clocks.addSnapshot(packet.data, packet.sequence, packet.machine);
        case PacketField::ProcessTree:
            return learnTasks(packet, time);
        case PacketField::SystemInfo:
            return learnSystem(packet.data);
        case PacketField::FtraceStats:
            return learnLosses(packet.data);
        case PacketField::ProcessDescriptor:
            return nameProcess(packet.data);
        case PacketField::ThreadDescriptor:
            return nameThread(packet.data, {}, 0);
        case PacketField::TrackDescriptor: {
            const Track& track = survey.tracks.describe(packet.data);
            forEachMessage(packet.data, TrackField::Process, [&](Text process) { nameProcess(process); });
            forEachMessage(packet.data, TrackField::Thread, [&](Text thread) {
                nameThread(thread, fieldOf(packet.data, TrackField::Name).bytes, track.owner->generation);
            });
        }
        }
    }

    void learnBundle(const Packet& packet, const Extent& extent)
    {
        std::array<WireField, BundleField::Descriptor> fields;
        bool hasEvents = false;
        forEachField(packet.data, [&](const WireField& field) {
            if (field.number == BundleField::Event)
                hasEvents = true;
            else if (field.number == BundleField::Descriptor)
                addDescribedType(field.bytes, survey.types);
            else if (field.number < fields.size())
                fields[field.number] = field;
        });
        const Clock clock = onMachine(ftraceClock(fields[BundleField::Clock].value), packet.machine);
        if (fields[BundleField::ClockTime].number && fields[BundleField::BootTime].number)
            survey.clocks.addPair(clock, fields[BundleField::ClockTime].value,
                                  onMachine(Clock::Boot, packet.machine),
                                  fields[BundleField::BootTime].value);

        const uint64_t cpu = fields[BundleField::Cpu].value;
        const WireField& previousEnd =
            fields[fields[BundleField::PreviousEnd].number ? BundleField::PreviousEnd
                                                           : BundleField::LastRead];
        const bool followsLoss = survey.losses.add(
            {.packet = m_packetCount - 1,
             .extent = extent,
             .sequence = packet.sequence,
             .cpu = cpu,
             .clock = clock,
             .hasEvents = hasEvents || !fields[BundleField::Compact].bytes.empty(),
             .hasError = fields[BundleField::Error].number != 0,
             .previousEnd = previousEnd.number ? std::optional(previousEnd.value) : std::nullopt});
        survey.kernelLostEvents |= fields[BundleField::Lost].value != 0;

        std::optional<Runner>& runner = m_runners[cpu];
        survey.pieces.back().runners.try_emplace(cpu, runner);
        if (followsLoss || fields[BundleField::Lost].value)
            runner.reset();
        if (auto last = lastRunner(fields[BundleField::Compact].bytes))
            runner = std::move(last);
    }

    void learnWraps(Text statistics)
    {
        enum : uint32_t { Buffer = 1, ChunksOverwritten = 3 };
        forEachMessage(statistics, Buffer, [&](Text buffer) {
            if (fieldOf(buffer, ChunksOverwritten).value > 0)
                survey.losses.recordWrap();
        });
    }

    void recordTask(int64_t thread, int64_t process, Text name, std::optional<Timestamp> listedAt = {})
    {
        if (thread <= 0 || thread > INT32_MAX)
            return;
        RecordedTask& task = m_recording.tasks[static_cast<Pid>(thread)];
        if (task.listedAt && task.process && process > 0 && task.process != static_cast<Pid>(process))
            m_recording.earlierTasks.emplace_back(static_cast<Pid>(thread), std::exchange(task, {}));
        if (process > 0)
            task.process = static_cast<Pid>(process);
        if (!name.empty())
            task.name = name;
        task.listedAt = listedAt;
    }

    void learnTasks(const Packet& packet, const std::optional<Sequence::Time>& time)
    {
        forEachMessage(packet.data, TreeField::Process, [&](Text process) {
            const int64_t pid = fieldOf(process, TreeField::Pid).integer();
            std::optional<Text> program;
            forEachMessage(process, TreeField::CommandLine,
                           [&](Text word) { program = program.value_or(word); });
            const Text name = program.value_or(Text());
            m_listings.push_back(
                {pid, pid, std::string(name.starts_with('/') ? name.substr(name.rfind('/') + 1) : name),
                 packet.machine, time});
        });
        forEachMessage(packet.data, TreeField::Thread, [&](Text thread) {
            m_listings.push_back({fieldOf(thread, TreeField::Pid).integer(),
                                  fieldOf(thread, TreeField::ThreadProcess).integer(),
                                  std::string(fieldOf(thread, TreeField::ThreadName).bytes), packet.machine,
                                  time});
        });
    }

    void nameProcess(Text process)
    {
        const Text name = fieldOf(process, ProcessField::Name).bytes;
        m_recording.nameProcess(fieldOf(process, ProcessField::Pid).integer(),
                                name.empty() ? fieldOf(process, ProcessField::CommandLine).bytes : name);
    }

    void nameThread(Text thread, Text trackName, int generation)
    {
        const trackevent::Owner owner{fieldOf(thread, ThreadField::Pid).integer(),
                                      fieldOf(thread, ThreadField::Tid).integer(), generation};
        const Text ownName = fieldOf(thread, ThreadField::Name).bytes;
        m_recording.nameThread(owner, ownName.empty() ? trackName : ownName);
        if (generation == 0)
            recordTask(owner.thread, owner.process, ownName);
    }

    void learnSystem(Text system)
    {
        const Text uname = fieldOf(system, SystemField::Uname).bytes;
        if (!m_recording.kernel.empty())
            return;
        m_recording.kernel = fieldOf(uname, SystemField::Release).bytes;
        m_recording.cpuCount =
            static_cast<int32_t>(std::min<uint64_t>(fieldOf(system, SystemField::CpuCount).value, kMostCpus));
        m_recording.machine = fieldOf(uname, SystemField::Machine).bytes;
        if (!m_recording.machine.empty())
            m_recording.facts.push_back({"Machine", m_recording.machine});
    }

    /// The kernel's counts are taken at the start and at the end.
    void learnLosses(Text statistics)
    {
        enum : uint32_t { PerCpu = 2 };
        enum : uint32_t { Number = 1, Overrun = 3, Dropped = 8 };
        constexpr uint64_t kPlausible = (uint64_t{1} << 40) - 1;
        forEachMessage(statistics, PerCpu, [&](Text counts) {
            const uint64_t cpu = fieldOf(counts, Number).value;
            const auto lost = static_cast<int64_t>(
                (fieldOf(counts, Overrun).value + fieldOf(counts, Dropped).value) & kPlausible);
            survey.lostEvents[cpu] =
                std::max<int64_t>(lost - m_lostAtFirst.try_emplace(cpu, lost).first->second, 0);
        });
    }

    Expansion m_expansion;
    uint64_t m_packedBytes = 0;
    uint64_t m_unpackedBytes = 0;
    size_t m_pieceSize;
    trackevent::TrackRecording& m_recording;
    uint64_t m_packetCount = 0;
    uint64_t m_nextOffset = 0;
    uint64_t m_firstMachine = 0;
    std::vector<Listing> m_listings;
    uint64_t m_bytesInPiece = 0;
    /// Each with how many pieces there were when it was last met.
    std::unordered_map<uint32_t, std::pair<Sequence, size_t>> m_sequences;
    std::map<uint64_t, std::optional<Runner>> m_runners;
    std::map<uint64_t, int64_t> m_lostAtFirst;
    Samples m_samples;
    std::shared_ptr<File> m_spool;
};

} // namespace

Survey surveyFile(const Input& input, size_t pieceSize, trackevent::TrackRecording& recording,
                  Progress& progress)
{
    Surveyor surveyor(input, pieceSize, recording);
    surveyor.survey.damage = walkPackets(
        input.file, progress, [&](Text packet, const Extent& extent) { surveyor.visit(packet, extent); });
    surveyor.finish();
    return std::move(surveyor.survey);
}

} // namespace tracefin::perfetto
