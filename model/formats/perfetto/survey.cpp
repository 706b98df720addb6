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
        extend(extent);
        const uint64_t number = m_packetCount++;
        try {
            const Packet packet(bytes);
            ++survey.packetCounts[packet.kind];
            advanceSequence(packet, number);
            if (packet.kind != PacketField::Deflated && packet.kind != PacketField::Zstd)
                learn(packet);
            else if (mayBeCompressed)
                visitCompressed(packet);
            else
                ++survey.damagedArchives;
        } catch (const Malformed&) {
            return; // It is counted when its piece is read.
        }
    }

    Survey survey;

private:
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

    void advanceSequence(const Packet& packet, uint64_t number)
    {
        auto& [sequence, pieceCount] = m_sequences[packet.sequence];
        if (std::exchange(pieceCount, survey.pieces.size()) != survey.pieces.size()) {
            survey.pieces.back().sequences.emplace(packet.sequence, sequence);
            survey.strings.try_emplace(packet.sequence);
        }
        sequence.advance(packet);
        if (!packet.interned.empty())
            survey.strings[packet.sequence].add(packet.interned, number);
        if (packet.kind != PacketField::TrackEvent || !survey.tracks.hasIncrementalCounters())
            return;
        m_samples.clear();
        forEachField(packet.data, [this](const WireField& field) { m_samples.take(field); });
        const WireField track = fieldOf(packet.data, EventField::Track);
        m_samples.resolve(track.number ? track.value : sequence.defaultTrack.value_or(0), survey.tracks,
                          sequence, [](const Track&, double, bool) {});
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
    }

    void learn(const Packet& packet)
    {
        switch (packet.kind) {
        case PacketField::Ftrace:
            survey.machine = survey.machine.value_or(packet.machine);
            return packet.machine == survey.machine ? learnBundle(packet.data) : void();
        case PacketField::ClockSnapshot:
            for (const ClockReading& reading : readingsOf(packet.data))
                survey.clocksWithoutSequence += isPrivateClock(reading.id) && packet.sequence == 0 ? 1 : 0;
            return survey.clocks.addSnapshot(packet.data, packet.sequence);
        case PacketField::ProcessTree:
            return learnTasks(packet.data);
        case PacketField::SystemInfo:
            return learnSystem(packet.data);
        case PacketField::FtraceStats:
            return learnLosses(packet.data);
        case PacketField::ProcessDescriptor:
            return nameProcess(packet.data);
        case PacketField::ThreadDescriptor:
            return nameThread(packet.data, {});
        case PacketField::TrackDescriptor:
            survey.tracks.describe(packet.data);
            forEachMessage(packet.data, TrackField::Process, [&](Text process) { nameProcess(process); });
            forEachMessage(packet.data, TrackField::Thread, [&](Text thread) {
                nameThread(thread, fieldOf(packet.data, TrackField::Name).bytes);
            });
        }
    }

    void learnBundle(Text bundle)
    {
        std::array<WireField, BundleField::Descriptor> fields;
        forEachField(bundle, [&](const WireField& field) {
            if (field.number == BundleField::Descriptor)
                addDescribedType(field.bytes, survey.types);
            else if (field.number != BundleField::Event && field.number < fields.size())
                fields[field.number] = field;
        });
        if (fields[BundleField::ClockTime].number && fields[BundleField::BootTime].number)
            survey.clocks.addPair(ftraceClock(fields[BundleField::Clock].value),
                                  fields[BundleField::ClockTime].value, Clock::Boot,
                                  fields[BundleField::BootTime].value);

        const uint64_t cpu = fields[BundleField::Cpu].value;
        std::optional<Runner>& runner = m_runners[cpu];
        survey.pieces.back().runners.try_emplace(cpu, runner);
        if (fields[BundleField::Lost].value)
            runner.reset();
        if (auto last = lastRunner(fields[BundleField::Compact].bytes))
            runner = std::move(last);
    }

    void recordTask(int64_t thread, int64_t process, Text name)
    {
        if (thread <= 0 || thread > INT32_MAX)
            return;
        RecordedTask& task = m_recording.tasks[static_cast<Pid>(thread)];
        if (process > 0)
            task.process = static_cast<Pid>(process);
        if (!name.empty())
            task.name = name;
    }

    void learnTasks(Text tree)
    {
        forEachMessage(tree, TreeField::Process, [&](Text process) {
            const int64_t pid = fieldOf(process, TreeField::Pid).integer();
            std::optional<Text> program;
            forEachMessage(process, TreeField::CommandLine,
                           [&](Text word) { program = program.value_or(word); });
            const Text name = program.value_or(Text());
            recordTask(pid, pid, name.starts_with('/') ? name.substr(name.rfind('/') + 1) : name);
        });
        forEachMessage(tree, TreeField::Thread, [&](Text thread) {
            recordTask(fieldOf(thread, TreeField::Pid).integer(),
                       fieldOf(thread, TreeField::ThreadProcess).integer(),
                       fieldOf(thread, TreeField::ThreadName).bytes);
        });
    }

    void nameProcess(Text process)
    {
        const Text name = fieldOf(process, ProcessField::Name).bytes;
        m_recording.nameProcess(fieldOf(process, ProcessField::Pid).integer(),
                                name.empty() ? fieldOf(process, ProcessField::CommandLine).bytes : name);
    }

    void nameThread(Text thread, Text trackName)
    {
        const trackevent::Owner owner{fieldOf(thread, ThreadField::Pid).integer(),
                                      fieldOf(thread, ThreadField::Tid).integer()};
        const Text ownName = fieldOf(thread, ThreadField::Name).bytes;
        m_recording.nameThread(owner, ownName.empty() ? trackName : ownName);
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
    surveyor.survey.clocks.link();
    surveyor.survey.tracks.inherit();
    return std::move(surveyor.survey);
}

} // namespace tracefin::perfetto
