#include "plugins/calls/stack_collector.h"

#include "model/base/text.h"
#include "plugins/shared/schedule.h"

#include <fmt/core.h>

#include <ranges>

namespace tracefin::calls {
namespace {

constexpr size_t kMostFrames = 1024;
constexpr const char* kStackTraces = "stack traces";

/// How long the thread stays off the CPU, if the sample is the stack with which it left.
std::optional<Duration> timeOffCpu(const sched::Schedule& schedule, const StackSample& sample)
{
    const SpanList& runs = schedule.of(sample.thread).runs;
    const auto last = runs.before(sample.time);
    const auto next = runs.from(sample.time);
    if (!last || !next || last->end() > sample.time || next->detail == sched::History::kFoundRunning ||
        sample.time - last->end() > next->start - sample.time)
        return std::nullopt;
    return next->start - last->end();
}

} // namespace

StackCollector::StackCollector(const Recording& recording, Calls& calls)
    : m_recording(recording), m_calls(calls), m_pending(recording.streams.size())
{
    for (const EventType* type : recording.schema.types()) {
        if (type->name() == "kernel_stack" || type->name() == "user_stack") {
            const auto role = type->name() == "user_stack" ? Decoder::UserStack : Decoder::KernelStack;
            m_decoders[type->id()] = {role, kStackTraces, &type->field("caller"), &type->field("period")};
        } else if (!recording.format.starts_with("trace.dat") && type->find("callchain")) {
            // Asking would parse each of a trace.dat's thousand formats, and none has a call chain.
            m_decoders[type->id()] = {Decoder::Chain, type->name(), &type->field("callchain"),
                                      &type->field("period")};
        }
    }
}

std::vector<TypeId> StackCollector::types() const
{
    const auto keys = std::views::keys(m_decoders);
    return {keys.begin(), keys.end()};
}

void StackCollector::take(const Event& event)
{
    if (const auto decoder = m_decoders.find(event.type); decoder != m_decoders.end())
        take(event, decoder->second);
}

void StackCollector::take(const Event& event, const Decoder& decoder)
{
    uint32_t stack = 0;
    const std::vector<FunctionId> frames = framesOf(event, decoder);
    for (const FunctionId function : frames | std::views::take(kMostFrames) | std::views::reverse)
        stack = push(stack, function);
    if (stack == 0)
        return;

    std::vector<Taken>& set = m_sets[decoder.set];
    const Pending pending = std::exchange(m_pending[slot(event.stream)], {});
    if (decoder.role == Decoder::UserStack && pending.pid == event.pid) {
        set[pending.index].sample.stack = pushAll(stack, set[pending.index].sample.stack);
        return;
    }
    if (decoder.role == Decoder::KernelStack)
        m_pending[slot(event.stream)] = {set.size(), event.pid};
    constexpr int64_t kLongestPeriod = int64_t{1} << 36;
    const int64_t weight = std::clamp<int64_t>(decoder.period->integer(event, 1), 1, kLongestPeriod);
    set.push_back({{event.time, weight, stack, {}, m_recording.streams[slot(event.stream)].cpu}, event.pid});
}

/// Innermost first.
std::vector<FunctionId> StackCollector::framesOf(const Event& event, const Decoder& decoder)
{
    std::vector<FunctionId> frames;
    const Field& field = *decoder.frames;
    if (field.kind == Field::Kind::Tagged || field.kind == Field::Kind::Text) {
        for (std::string_view rest = field.text(event); !rest.empty();)
            frames.push_back(functionNamed(takeUntil(rest, '\n'), decoder.role));
        return frames;
    }
    const size_t size = field.elementSize;
    for (Bytes rest = field.bytes(event); rest.size() >= size; rest = rest.subspan(size)) {
        const int64_t address = loadSized(rest.data(), field.elementSize, true, field.bigEndian);
        if (address == 0 || address == -1)
            break;
        frames.push_back(functionAt(
            static_cast<uint64_t>(loadSized(rest.data(), field.elementSize, false, field.bigEndian)),
            decoder.role == Decoder::UserStack ? Function::Own : Function::Kernel));
    }
    return frames;
}

FunctionId StackCollector::functionAt(uint64_t address, Function::Kind kind)
{
    return FunctionId{m_functions.get(address, [&] {
        const std::string_view name = kind == Function::Kernel ? m_recording.symbol(address) : "";
        return raw(
            m_calls.functions.named(name.empty() ? fmt::format("{:#x}", address) : printable(name), kind));
    })};
}

/// From "symbol+0x1f", and for perf a tab and the object.
FunctionId StackCollector::functionNamed(std::string_view line, Decoder::Role role)
{
    return FunctionId{m_functions.get(std::hash<std::string_view>()(line), [&] {
        std::string_view symbol = trimmed(takeUntil(line, '\t'));
        symbol = symbol.substr(0, symbol.rfind("+0x"));
        const std::string object = printable(line.substr(line.rfind('/') + 1));
        std::string name = printable(symbol);
        if ((name.empty() || name == "[unknown]") && !object.empty())
            name = object.starts_with('[') ? object : '[' + object + ']';
        const bool isKernel = role == Decoder::KernelStack || object.starts_with("[kernel") ||
                              object.starts_with("vmlinux") || object.find(".ko") != std::string::npos;
        const bool isLibrary = object.find(".so") != std::string::npos;
        const Function::Kind kind = isKernel    ? Function::Kernel
                                    : isLibrary ? Function::Library
                                                : Function::Own;
        const auto known = m_calls.functions.find(name);
        const bool isSame = known && m_calls.functions[*known].kind == kind;
        return raw(isSame ? *known : m_calls.functions.add(std::move(name), kind, object));
    })};
}

uint32_t StackCollector::push(uint32_t caller, FunctionId function)
{
    return m_stacks.get(NumberMap::pair(caller, raw(function)), [&] {
        m_calls.stacks.push_back({caller, function});
        return static_cast<uint32_t>(m_calls.stacks.size() - 1);
    });
}

uint32_t StackCollector::pushAll(uint32_t caller, uint32_t callees)
{
    const Stack top = m_calls.stacks[callees];
    return callees == 0 ? caller : push(pushAll(caller, top.caller), top.function);
}

void StackCollector::finish(const Document& document)
{
    const auto schedule = document.shared<sched::Schedule>();
    SampleSet offCpu{kOffCpuSamples, true};
    std::map<std::string_view, uint32_t> tasks;
    NumberMap withTask;
    for (auto& [name, taken] : m_sets) {
        SampleSet& set = m_calls.sampleSets.emplace_back(SampleSet{printable(name)});
        for (auto& [sample, pid] : taken) {
            sample.thread = document.threads().find(pid, sample.time, sample.cpu).value_or(ThreadId{});
            const std::string_view task = document.threads()[sample.thread].nameAt(sample.time);
            if (!tasks.contains(task))
                tasks[task] = push(0, m_calls.functions.add(printable(task), Function::Task));
            const uint32_t stack = sample.stack;
            sample.stack = withTask.get(NumberMap::pair(tasks[task], stack),
                                        [&] { return pushAll(tasks[task], stack); });
            set.samples.push_back(sample);
            set.weighsTime |=
                sample.weight > 1 && (name.starts_with("cpu-clock") || name.starts_with("task-clock"));
            const bool mayBeSwitch =
                schedule && pid != kIdlePid && (name == kStackTraces || name == "sched_switch");
            if (const auto time = mayBeSwitch ? timeOffCpu(*schedule, sample) : std::nullopt)
                offCpu.samples.emplace_back(sample).weight = nanos(*time);
        }
    }
    std::ranges::stable_sort(m_calls.sampleSets, std::greater(),
                             [](const SampleSet& set) { return set.samples.size(); });
    if (!offCpu.samples.empty())
        m_calls.sampleSets.push_back(std::move(offCpu));
    for (SampleSet& set : m_calls.sampleSets)
        std::ranges::stable_sort(set.samples, {}, &StackSample::time);
}

} // namespace tracefin::calls
