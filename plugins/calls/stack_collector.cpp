#include "plugins/calls/stack_collector.h"

#include "model/base/text.h"
#include "model/formats/common/switch_records.h"
#include "model/formats/common/transcoded_recording.h"
#include "plugins/calls/wall_clock.h"

#include <fmt/core.h>

#include <ranges>

namespace tracefin::calls {
namespace {

using Weight = SampleSet::Weight;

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

void addOffCpu(const sched::Schedule& schedule, Calls& calls)
{
    SampleSet offCpu{kOffCpuSamples, Weight::Duration};
    for (const SampleSet& set : calls.sampleSets) {
        if (set.name != kStackTraces && !isTakenAtSwitches(set.name))
            continue;
        for (const StackSample& sample : set.samples) {
            if (const auto time = timeOffCpu(schedule, sample))
                offCpu.samples.emplace_back(sample).weight = nanos(*time);
        }
        if (!offCpu.samples.empty())
            return calls.sampleSets.push_back(std::move(offCpu));
    }
}

/// A hybrid processor counts one event as "cpu_core/cycles/" and "cpu_atom/cycles/". Either alone is only a
/// part of the profile.
void addAllCores(std::vector<SampleSet>& sets)
{
    std::map<std::string, std::vector<size_t>> parts;
    for (size_t index = 0; index < sets.size(); ++index) {
        std::string_view event = after(sets[index].name, "/");
        if (sets[index].name.starts_with("cpu_") || sets[index].name.starts_with("armv"))
            parts[std::string(takeUntil(event, '/'))].push_back(index);
    }
    for (const auto& [event, indices] : parts) {
        if (indices.size() < 2)
            continue;
        SampleSet all{event, sets[indices[0]].weight};
        for (const size_t index : indices)
            all.samples.insert(all.samples.end(), sets[index].samples.begin(), sets[index].samples.end());
        sets.push_back(std::move(all));
    }
}

Weight weightOf(const SampleSet& set)
{
    if (set.name == "offcpu-time")
        return Weight::Duration;
    if (std::ranges::all_of(set.samples, [](const StackSample& sample) { return sample.weight == 1; }))
        return Weight::None;
    return set.name.starts_with("cpu-clock") || set.name.starts_with("task-clock") ? Weight::Clock
                                                                                   : Weight::Period;
}

void sortByTime(SampleSet& set)
{
    if (!std::ranges::is_sorted(set.samples, {}, &StackSample::time))
        std::ranges::stable_sort(set.samples, {}, &StackSample::time);
}

} // namespace

StackCollector::StackCollector(const Recording& recording, Calls& calls)
    : m_recording(recording), m_calls(calls), m_pool(calls), m_pending(recording.streams.size())
{
    if (const auto* transcoded = dynamic_cast<const TranscodedRecording*>(&recording)) {
        m_table = &transcoded->stacks;
        m_adopted.resize(m_table->size());
        calls.missingSymbols = transcoded->missingSymbols;
    }
    const auto setNamed = [&](const std::string& name) {
        return &m_sets.try_emplace(name, SampleSet{printable(name)}).first->second;
    };
    for (const EventType* type : recording.schema.types()) {
        if (type->name() == "kernel_stack" || type->name() == "user_stack") {
            const auto role = type->name() == "user_stack" ? Decoder::UserStack : Decoder::KernelStack;
            m_decoders[type->id()] = {role, setNamed(kStackTraces), &type->field("caller"),
                                      &type->field("period")};
        } else if (m_table && type->find("callchain")) {
            const bool isFolded = type->system().empty() && type->find("count");
            m_decoders[type->id()] = {Decoder::Chain, setNamed(type->name()), &type->field("callchain"),
                                      &type->field(isFolded ? "count" : "period")};
            if (isFolded)
                setNamed(type->name())->weight = Weight::Count;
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
    const uint32_t stack = stackOf(event, decoder);
    if (stack == 0)
        return;

    std::vector<StackSample>& samples = decoder.set->samples;
    const Pending pending = std::exchange(m_pending[slot(event.stream)], {});
    if (decoder.role == Decoder::UserStack && pending.pid == event.pid) {
        samples[pending.index].stack = m_pool.pushAll(stack, samples[pending.index].stack);
        return;
    }
    if (decoder.role == Decoder::KernelStack)
        m_pending[slot(event.stream)] = {samples.size(), event.pid};
    constexpr int64_t kLongestPeriod = int64_t{1} << 53;
    const int64_t weight = std::clamp<int64_t>(decoder.weight->integer(event, 1), 1, kLongestPeriod);
    samples.push_back({event.time, weight, stack, static_cast<ThreadId>(event.pid),
                       m_recording.streams[slot(event.stream)].cpu});
}

uint32_t StackCollector::stackOf(const Event& event, const Decoder& decoder)
{
    if (decoder.role == Decoder::Chain && decoder.frames->pointee)
        return adopt(static_cast<uint32_t>(decoder.frames->integer(event)), true);
    uint32_t stack = 0;
    const std::vector<FunctionId> frames = framesOf(event, decoder);
    for (const FunctionId function : frames | std::views::take(StackTable::kMostFrames) | std::views::reverse)
        stack = m_pool.push(stack, function);
    return stack;
}

uint32_t StackCollector::adopt(uint32_t stack, bool isInnermost)
{
    uint32_t& own = m_adopted[stack][isInnermost];
    if (own != 0 || stack == StackTable::kEmpty) [[likely]]
        return own;
    const auto [caller, frameId] = (*m_table)[stack];
    const StackFrame& frame = m_table->frame(frameId);
    const FunctionId function{m_frameFunctions.get(frameId, [&] { return raw(functionOf(frame)); })};
    uint32_t line = 0;
    if (isInnermost && !frame.line.empty()) {
        line = m_lines.try_emplace({function, frame.line}, m_calls.lines.size()).first->second;
        if (line == m_calls.lines.size())
            m_calls.lines.push_back({function, printable(frame.line)});
    }
    return own = m_pool.push(adopt(caller, false), function, line);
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
        const std::string_view symbol = trimmed(takeUntil(line, '\t'));
        const std::string object(baseName(line));
        StackFrame frame{std::string(symbol.substr(0, symbol.rfind("+0x"))), std::string(line)};
        if ((frame.function.empty() || frame.function == "[unknown]") && !object.empty())
            frame.function = object.starts_with('[') ? object : '[' + object + ']';
        frame.isKernel = role == Decoder::KernelStack || object.starts_with("[kernel") ||
                         object.starts_with("vmlinux") || object.find(".ko") != std::string::npos;
        return raw(functionOf(frame));
    })};
}

FunctionId StackCollector::functionOf(const StackFrame& frame)
{
    const std::string object = printable(baseName(frame.object));
    const Function::Kind kind = frame.isKernel                            ? Function::Kernel
                                : object.find(".so") != std::string::npos ? Function::Library
                                                                          : Function::Own;
    const auto [entry, isNew] = m_named.try_emplace({frame.function, kind, object});
    if (isNew)
        entry->second = m_calls.functions.add(
            {.name = printable(frame.function),
             .origin = object,
             .kind = kind,
             .definition = printable(frame.definition),
             .isSystem = isSystemLibrary(frame.object) ||
                         (kind == Function::Library && !frame.object.starts_with('/'))});
    return entry->second;
}

uint32_t StackCollector::taskAt(const ThreadTable& threads, ThreadId thread, Timestamp time)
{
    const auto [entry, isNew] = m_tasks.try_emplace(threads[thread].nameAt(time));
    if (isNew)
        entry->second = m_pool.push(0, m_calls.functions.add(printable(entry->first), Function::Task));
    return entry->second;
}

void StackCollector::addTasks(const ThreadTable& threads, SampleSet& set)
{
    for (StackSample& sample : set.samples) {
        sample.thread =
            threads.find(static_cast<Pid>(sample.thread), sample.time, sample.cpu).value_or(ThreadId{});
        // Folded stacks begin with their task, if they know it.
        if (set.weight != Weight::Count)
            sample.stack = m_pool.pushAll(taskAt(threads, sample.thread, sample.time), sample.stack);
    }
}

void StackCollector::finish(const Document& document)
{
    const ThreadTable& threads = document.threads();
    std::vector<SampleSet>& sets = m_calls.sampleSets;
    for (auto& [name, set] : m_sets) {
        if (set.samples.empty())
            continue;
        addTasks(threads, set);
        set.weight = set.weight == Weight::Count ? set.weight : weightOf(set);
        sets.push_back(std::move(set));
    }
    addAllCores(sets);
    std::ranges::stable_sort(sets, std::greater(), [](const SampleSet& set) { return set.samples.size(); });
    std::ranges::for_each(sets, sortByTime);
    m_calls.idleThreads = threads.withPid(kIdlePid);

    const auto schedule = document.shared<sched::Schedule>();
    if (!schedule || sets.empty())
        return;
    if (document.trace().has(SwitchRecord::kOut))
        addWallClock(*schedule, std::bind_front(&StackCollector::taskAt, this, std::cref(threads)), m_pool,
                     m_calls);
    else
        addOffCpu(*schedule, m_calls);
    std::ranges::for_each(sets, sortByTime);
}

} // namespace tracefin::calls
