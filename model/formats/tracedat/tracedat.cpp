#include "model/base/parallel.h"
#include "model/base/text.h"
#include "model/formats/common/kallsyms_file.h"
#include "model/formats/text/text.h"
#include "model/formats/tracedat/chunk_finder.h"
#include "model/formats/tracedat/metadata.h"
#include "model/kernel/last_boot.h"
#include "model/store/cache_file.h"

#include <fmt/core.h>

#include <set>

namespace tracefin {
namespace {

using namespace tracedat;

constexpr std::string_view kMagic = "\x17\x08\x44tracing";

void readHeader(DatRecording& recording)
{
    Cursor start(*recording.file, 0, false);
    start.skip(kMagic.size());
    const std::string version = start.terminated();
    const std::string machine = start.bytes(2);
    if (version != "6" && version != "7")
        throw Failure("it is a trace.dat of version \"" + printable(version) +
                      "\"; Tracefin reads 6 and 7. Try trace-cmd convert");

    PageLayout& layout = recording.layout;
    layout.bigEndian = machine[0] != 0;
    layout.longSize = machine[1] == 4 ? 4 : 8;
    layout.dataOffset = 8 + layout.longSize;
    Cursor cursor(*recording.file, start.position(), layout.bigEndian);
    layout.pageSize = checkedPageSize(cursor.number<uint32_t>());
    recording.format = "trace.dat v" + version;
    version == "6" ? readVersion6(recording, cursor) : readVersion7(recording, cursor);
    recording.facts.push_back(
        {"Layout", fmt::format("{}-bit, {}-endian, pages of {} bytes", 8 * layout.longSize,
                               layout.bigEndian ? "big" : "little", layout.pageSize)});
}

/// Version 7 lists only the CPUs that have events, but the others deserve their empty lanes.
void addSilentCpus(DatRecording& recording)
{
    std::set<Cpu> listed;
    for (const CpuData& data : recording.cpus)
        listed.insert(data.cpu);
    if (!listed.empty())
        recording.cpuCount = std::max(recording.cpuCount, raw(*listed.rbegin()) + 1);
    for (int32_t cpu = 0; cpu < recording.cpuCount; ++cpu) {
        if (listed.contains(Cpu{cpu}))
            continue;
        // Without a table, a CPU may be absent because it came after the cut.
        const bool cutOff = recording.lostItsTable && (listed.empty() || Cpu{cpu} > *listed.rbegin());
        recording.cpus.push_back({.cpu = Cpu{cpu},
                                  .pageSize = recording.layout.pageSize,
                                  .offset = UINT64_MAX,
                                  .size = cutOff ? 1U : 0U});
    }
}

/// Pages that two CPUs claim would let a small file stand for any number of events.
void checkNoOverlap(const DatRecording& recording)
{
    uint64_t claimed = 0;
    const uint64_t fileSize = recording.file->size();
    for (const CpuData& data : recording.cpus)
        claimed += std::min(data.size, fileSize - std::min(data.offset, fileSize));
    if (claimed > 4 * fileSize)
        throw Failure("it is damaged: the data of its CPUs overlap");
}

void checkUnpackedSize(const DatRecording& recording)
{
    uint64_t total = 0;
    for (const CpuData& data : recording.cpus) {
        for (const ChunkPlace& chunk : data.chunks)
            total += chunk.size;
    }
    recording.expansion.within(recording.file->size(), total);
}

void describeStreams(DatRecording& recording)
{
    uint64_t missing = 0;
    int64_t cutCpus = 0;
    std::set<std::string> instances;
    for (const CpuData& data : recording.cpus) {
        const auto loss = recording.reportedLosses.find({data.instance, data.cpu});
        recording.streams.push_back(
            {.cpu = data.cpu,
             .instance = data.instance,
             .chunkCount = data.chunks.size(),
             .reportedLoss = loss == recording.reportedLosses.end() ? 0 : loss->second,
             .cutShort = data.missing > 0});
        missing += std::min(data.missing, uint64_t{1} << 46);
        cutCpus += data.missing > 0;
        if (!data.instance.empty() && instances.insert(data.instance).second)
            recording.facts.push_back({"Instance", data.instance});
    }
    if (missing > 0 && !recording.lostItsTable)
        recording.warnings.push_back(fmt::format("The file is cut: {} of events are missing, on {}.",
                                                 counted(static_cast<int64_t>(missing), "byte"),
                                                 counted(cutCpus, "CPU")));

    const std::set<std::string_view> countingClocks{"counter", "uptime", "x86-tsc", "ppc-tb", "s390-tod"};
    recording.clockIsNanoseconds =
        !countingClocks.contains(recording.clock) || recording.timeCorrection.convertsCycles();
}

std::shared_ptr<Recording> openLatencyText(const DatRecording& container, const Input& input,
                                           Progress& progress)
{
    const Input text = input.unpackedTo(container.latencyText);
    auto recording = openText(text, progress);
    recording->format = container.format + ", latency text";
    if (recording->kernel.empty())
        recording->kernel = container.kernel;
    recording->warnings.insert(recording->warnings.begin(), container.warnings.begin(),
                               container.warnings.end());
    return recording;
}

std::shared_ptr<Recording> open(const Input& input, Progress& progress)
{
    auto recording = std::make_shared<DatRecording>();
    recording->file = input.file;
    recording->expansion = input.expansion;
    try {
        readHeader(*recording);
        checkNoOverlap(*recording);
    } catch (const Failure& failure) {
        const std::string cause = failure.what();
        throw Failure(cause + (cause.ends_with('.') ? "" : ".") + " No events can be read from it.");
    }
    if (recording->latencyText)
        return openLatencyText(*recording, input, progress);

    addSilentCpus(*recording);
    std::ranges::stable_sort(recording->cpus, {}, &CpuData::cpu);
    if (input.stored) {
        for (CpuData& data : recording->cpus)
            (*input.stored)(plain(data.chunks), data.missing);
    } else {
        parallelFor(recording->cpus.size(), [&](size_t index) {
            findChunks(*recording, recording->cpus[index], input.mostChunks, progress);
        });
    }
    checkUnpackedSize(*recording);
    describeStreams(*recording);
    preferGivenKallsyms(*recording, input.symbols, progress);
    if (std::string_view info = recording->lastBoot; !info.empty()) {
        const std::string_view instance = takeUntil(info, ':');
        adoptLastBoot(*recording, info, std::ranges::any_of(recording->cpus, [&](const CpuData& data) {
            return data.instance != instance && !data.chunks.empty();
        }));
    }
    return recording;
}

Format::Match recognise(const Input& input)
{
    // A file that is cut within the magic deserves to be called cut.
    const bool matches =
        input.head.size() >= 3 && kMagic.starts_with(std::string_view(input.head).substr(0, kMagic.size()));
    return matches ? Format::Match::Certain : Format::Match::No;
}

} // namespace

Format tracedatFormat()
{
    return {"trace.dat", recognise, open, Storage::of<DatRecording>(reopenRecording), true, 48 << 20};
}

} // namespace tracefin
