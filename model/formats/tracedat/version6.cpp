// Version 6 is one sequence: the metadata blocks, the options, then a table of each CPU's pages.

#include "model/formats/tracedat/metadata.h"

#include <fmt/core.h>

namespace tracefin::tracedat {
namespace {

std::string readTag(Cursor& cursor)
{
    constexpr size_t kTagSize = 10;
    return cursor.bytes(kTagSize).substr(0, kTagSize - 1);
}

void readCpuTable(DatRecording& recording, Cursor& cursor, const std::string& instance, int32_t cpus)
{
    for (int32_t cpu = 0; cpu < cpus && recording.cpus.size() <= kMostStreams; ++cpu) {
        CpuData data{.instance = instance, .cpu = Cpu{cpu}, .pageSize = recording.layout.pageSize};
        data.offset = cursor.number<uint64_t>();
        data.size = cursor.number<uint64_t>();
        recording.cpus.push_back(std::move(data));
    }
}

void readInstance(DatRecording& recording, std::string option, int32_t cpus)
{
    std::string name;
    try {
        Cursor body(std::move(option), recording.layout.bigEndian);
        Cursor table(*recording.file, body.number<uint64_t>(), recording.layout.bigEndian);
        name = body.terminated();
        if (readTag(table) != "flyrecord")
            throw Failure("no table");
        readCpuTable(recording, table, name, cpus);
    } catch (const Failure&) {
        recording.warnings.push_back(
            fmt::format("The file is cut or damaged: all of the buffer \"{}\" is missing.", name));
    }
}

void readLatencyText(DatRecording& recording, Cursor& cursor)
{
    constexpr uint64_t kStep = 1 << 20;
    recording.latencyText = File::temporary();
    while (cursor.left() > 0)
        recording.latencyText->append(cursor.bytes(std::min(cursor.left(), kStep)));
}

} // namespace

void readVersion6(DatRecording& recording, Cursor& cursor)
{
    Metadata metadata(recording);
    for (const Id block : {Id::Headers, Id::FtraceFormats, Id::EventFormats})
        metadata.readBlock(block, cursor);
    const uint32_t symbolsSize = std::min<uint32_t>(cursor.number<uint32_t>(), kLargestMetadata);
    recording.kallsyms = [file = recording.file, offset = cursor.position(), symbolsSize] {
        return file->read(offset, symbolsSize);
    };
    cursor.skip(symbolsSize);
    for (const Id block : {Id::PrintkFormats, Id::CommandLines})
        metadata.readBlock(block, cursor);

    const auto cpus = cursor.number<int32_t>();
    if (cpus < 0 || cpus > kMostCpus)
        throw Failure(fmt::format("it is damaged: its header claims {} CPUs, past the limit of {}",
                                  static_cast<uint32_t>(cpus), kMostCpus));

    std::vector<std::string> instances;
    bool hasClock = false;
    std::string tag = readTag(cursor);
    if (tag == "options  ") {
        for (Id id{cursor.number<uint16_t>()}; id != Id::Done; id = Id{cursor.number<uint16_t>()}) {
            std::string body = cursor.sized<uint32_t>();
            hasClock |= id == Id::TraceClock;
            if (id == Id::Buffer)
                instances.push_back(std::move(body));
            else
                metadata.readOption(id, body);
        }
        tag = readTag(cursor);
    }
    recording.cpuCount = cpus;
    if (tag == "latency  ")
        return readLatencyText(recording, cursor);
    if (tag != "flyrecord")
        throw Failure("it is damaged: the table of its CPUs is missing");

    readCpuTable(recording, cursor, "", cpus);
    constexpr uint64_t kLongestClockText = 1024;
    if (hasClock && cursor.left() > kLongestClockText)
        metadata.readClock(cursor.bytes(std::min(cursor.number<uint64_t>(), kLongestClockText - 8)).c_str());
    for (std::string& option : instances)
        readInstance(recording, std::move(option), cpus);
}

} // namespace tracefin::tracedat
