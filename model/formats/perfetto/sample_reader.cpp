#include "model/formats/perfetto/sample_reader.h"

#include "model/formats/perfetto/numbers.h"

namespace tracefin::perfetto {
namespace {

struct PerfSampleField {
    enum : uint8_t { Cpu = 1, Process = 2, Thread = 3, Callstack = 4, RecordsLost = 17 };
};
struct FrameField {
    enum : uint8_t { Name = 2, Mapping = 3, Offset = 4 };
};
struct TimebaseField {
    enum : uint8_t { Period = 1, Frequency = 2, Counter = 4, Name = 10 };
};

/// What a sequence's samples count, and how much of that each stands for.
struct Timebase {
    explicit Timebase(Text defaults)
    {
        static const std::map<uint64_t, Text> kCounters{
            {1, "cpu-clock"}, {2, "page-faults"},   {3, "task-clock"},        {4, "context-switches"},
            {10, "cycles"},   {11, "instructions"}, {12, "cache-references"}, {13, "cache-misses"}};
        const Text message = fieldOf(defaults, 1).bytes;
        const auto counter = kCounters.find(fieldOf(message, TimebaseField::Counter).value);
        name = counter != kCounters.end() ? counter->second : fieldOf(message, TimebaseField::Name).bytes;
        period = fieldOf(message, TimebaseField::Period).integer();
        if (const int64_t frequency = fieldOf(message, TimebaseField::Frequency).integer();
            frequency > 0 && name.ends_with("-clock"))
            period = nanos(1s) / frequency;
        name = name.empty() ? "perf_sample" : name;
    }

    Text name;
    int64_t period = 0;
};

StackFrame sampledFrame(Text message, Text name, Text mapping, const PacketContext& context)
{
    constexpr uint32_t kPathIds = 7;
    std::string path;
    forEachField(mapping, [&](const WireField& field) {
        if (field.number == kPathIds)
            field.forEachNumber([&](uint64_t id) {
                constexpr size_t kLongestPath = 4096;
                const Text part = context.interned(InternedField::MappingPath, id).substr(0, kLongestPath);
                if (path.size() < kLongestPath)
                    path.append(part.starts_with('/') || part.starts_with('[') ? "" : "/").append(part);
            });
    });
    const bool isKernel = path == "/kernel" || path.starts_with("[kernel");
    if (isKernel)
        path = "[kernel.kallsyms]";
    if (!name.empty())
        return {.function = demangled(name), .object = path, .isKernel = isKernel};
    return path.empty() ? StackFrame::unknown()
                        : StackFrame::unnamed(path, fieldOf(message, FrameField::Offset).value, isKernel);
}

} // namespace

uint32_t SampleReader::stackOf(uint64_t id, const PacketContext& context)
{
    m_frameIds.clear();
    forEachField(context.interned(InternedField::Callstack, id), [&](const WireField& field) {
        if (field.number == InternedField::Content)
            field.forEachNumber([&](uint64_t frame) { m_frameIds.push_back(frame); });
    });
    if (m_frameIds.empty())
        return m_stacks.push(StackTable::kEmpty, m_stacks.add(StackFrame::unknown()));
    uint32_t stack = StackTable::kEmpty;
    for (const uint64_t frameId :
         std::span(m_frameIds).last(std::min(m_frameIds.size(), StackTable::kMostFrames))) {
        const Text message = context.interned(InternedField::Frame, frameId);
        const Text name =
            context.interned(InternedField::FunctionName, fieldOf(message, FrameField::Name).value);
        const Text mapping =
            context.interned(InternedField::Mapping, fieldOf(message, FrameField::Mapping).value);
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the addresses are the key.
        const std::array key{message.data(), name.data(), mapping.data()};
        if (!m_frames.contains(key))
            m_frames.emplace(key, m_stacks.add(sampledFrame(message, name, mapping, context)));
        stack = m_stacks.push(stack, m_frames[key]);
    }
    return stack;
}

void SampleReader::read(Text message, Timestamp time, const PacketContext& context)
{
    addUp(m_troubles.lostSamples,
          static_cast<uint32_t>(fieldOf(message, PerfSampleField::RecordsLost).value));
    // The same message also tells of losses, and of the profiler's own state.
    const WireField thread = fieldOf(message, PerfSampleField::Thread);
    if (!thread.number)
        return;
    const WireField cpu = fieldOf(message, PerfSampleField::Cpu);
    const Timebase timebase(context.sequence.sampleDefaults);
    const uint32_t stack = stackOf(fieldOf(message, PerfSampleField::Callstack).value, context);
    const auto pid = static_cast<Pid>(thread.value);
    if (const auto process = static_cast<Pid>(fieldOf(message, PerfSampleField::Process).value);
        process > kIdlePid)
        m_troubles.sampledProcesses[pid] = process;

    m_out.begin(m_out.stream({cpu.number && cpu.value < kMostCpus ? std::optional(static_cast<Cpu>(cpu.value))
                                                                  : std::nullopt}),
                m_out.type("", timebase.name), time, pid);
    m_out.putStack(stack);
    if (timebase.period > 0)
        m_out.putSigned("period", timebase.period);
}

} // namespace tracefin::perfetto
