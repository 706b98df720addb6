#include "plugins/tracers/collector.h"

#include "model/base/text.h"
#include "model/kernel/softirq.h"

#include <numeric>

namespace tracefin::tracers {
namespace {

/// Keeps damaged numbers from overflowing a time.
Duration lengthOf(int64_t number, Duration unit = 1ns)
{
    return std::clamp<int64_t>(number, 0, nanos(1h) / nanos(unit)) * unit;
}

/// The kernel emits the event as the noise ends. Its `start` is on the local clock, which may not be the
/// trace's.
TimeRange rangeOf(const Event& event, const EventType& type)
{
    const Duration length = lengthOf(type.field("duration").integer(event));
    const Timestamp start =
        timestamp(std::clamp(type.field("start").integer(event), int64_t{0}, nanos(kMaxTime) / 2));
    const bool isOnClock = start + length <= event.time + 1us && event.time - (start + length) < 10ms;
    return isOnClock ? TimeRange{start, start + length} : TimeRange{event.time - length, event.time};
}

void takeTimerlat(const Event& event, const EventType& type, std::vector<TimerlatCycle>& cycles)
{
    const auto context = static_cast<size_t>(type.field("context").integer(event));
    if (context > TimerlatCycle::User)
        return;
    const Duration latency = lengthOf(type.field("timer_latency").integer(event));
    const Timestamp due = event.time - latency;
    // The samples of one cycle come in the order of their contexts, and agree on when it was due.
    const bool continues =
        context != TimerlatCycle::Irq && !cycles.empty() && cycles.back().latencies[context] < 0ns &&
        cycles.back().latencies[TimerlatCycle::User] < 0ns && due < cycles.back().range().end + 50us;
    if (!continues)
        cycles.push_back({cycles.empty() ? due : std::max(due, cycles.back().due)});
    TimerlatCycle& cycle = cycles.back();
    cycle.latencies[context] = latency;
    cycle.times[context] = event.time;
    (context == TimerlatCycle::Irq ? cycle.interrupted : cycle.pid) = event.pid;
}

} // namespace

Collector::Collector(const Recording& recording) : m_recording(recording)
{
    const std::map<std::string_view, Layout> known{
        {"timerlat", {Role::Timerlat}},
        {"irq_noise", {Role::Handler, raw(irq::Kind::Vector)}},
        {"softirq_noise", {Role::Handler, raw(irq::Kind::Softirq)}},
        {"nmi_noise", {Role::Handler, raw(irq::Kind::Nmi)}},
        {"thread_noise", {Role::ThreadNoise}},
        {"sample_threshold", {Role::Gap}},
        {"osnoise", {Role::Period}},
        {"hwlat", {Role::Hwlat}},
        {"irq_disable", {Role::Open, WorstCase::IrqsOff}},
        {"irq_enable", {Role::Close, WorstCase::IrqsOff}},
        {"preempt_disable", {Role::Open, WorstCase::PreemptOff}},
        {"preempt_enable", {Role::Close, WorstCase::PreemptOff}},
        {"wakeup", {Role::Wakeup}},
        {"context_switch", {Role::Switch}}};
    for (const EventType* type : recording.schema.types()) {
        if (const auto found = known.find(type->name()); found != known.end())
            m_layouts.emplace(type->id(), found->second).first->second.type = type;
    }
    for (const StreamInfo& stream : recording.streams) {
        if (stream.cpu && !m_layouts.empty()) {
            m_samples->cpus[*stream.cpu];
            m_states[*stream.cpu];
        }
    }
}

std::vector<TypeId> Collector::types() const
{
    std::vector<TypeId> types;
    types.reserve(m_layouts.size());
    for (const auto& [type, layout] : m_layouts)
        types.push_back(type);
    return types;
}

void Collector::take(const Event& event)
{
    const auto cpu = m_recording.streams[slot(event.stream)].cpu;
    if (!cpu || m_layouts.empty())
        return;
    OnCpu& samples = m_samples->cpus.at(*cpu);
    PerCpu& state = m_states.at(*cpu);
    if (event.type == kGapType) {
        state.opened = {};
        return;
    }
    const Layout& layout = m_layouts.at(event.type);
    const auto number = [&](std::string_view name) { return layout.type->field(name).integer(event); };
    switch (layout.role) {
    case Role::Timerlat:
        return takeTimerlat(event, *layout.type, samples.cycles);
    case Role::Handler:
    case Role::ThreadNoise:
        return takeNoise(event, layout, samples, state);
    case Role::Gap:
        return samples.gaps.push_back({rangeOf(event, *layout.type), event.pid, number("interference")});
    case Role::Hwlat:
        return samples.gaps.push_back(
            {{event.time - lengthOf(std::max(number("duration"), number("outer_duration")), 1us), event.time},
             event.pid,
             0,
             true});
    case Role::Period:
        samples.periods.push_back({event.time, lengthOf(number("runtime"), 1us),
                                   lengthOf(number("noise"), 1us), lengthOf(number("max_sample"), 1us),
                                   event.pid});
        std::ranges::transform(
            std::array{"hw_count", "nmi_count", "irq_count", "softirq_count", "thread_count"},
            samples.periods.back().counts.begin(),
            [&](const char* name) { return nanos(lengthOf(number(name))); });
        return;
    case Role::Open:
    case Role::Close:
        return takeSection(event, layout, samples, state);
    case Role::Wakeup:
        state.wakeup = WorstCase{.woken = Pid{static_cast<int32_t>(number("next_pid"))},
                                 .priority = static_cast<int>(number("next_prio"))};
        return;
    case Role::Switch:
        state.switchedFrom = Pid{static_cast<int32_t>(number("prev_pid"))};
    }
}

void Collector::takeNoise(const Event& event, const Layout& layout, OnCpu& samples, PerCpu& state)
{
    // The duration is without what interrupted the noise, so that may have lasted until the event.
    const TimeRange own = rangeOf(event, *layout.type);
    const auto kind = static_cast<irq::Kind>(layout.kind);
    const bool mayBeInterrupted = layout.role == Role::ThreadNoise || kind == irq::Kind::Softirq;
    Duration nested{};
    for (auto inner = state.handlers.rbegin();
         mayBeInterrupted && inner != state.handlers.rend() && inner->range.start >= own.start; ++inner)
        nested += inner->self;
    const TimeRange range{own.start, std::max(own.end, std::min(own.end + nested, event.time))};
    if (layout.role == Role::ThreadNoise) {
        const TimeRange rest = range.clippedTo({state.threadNoiseEnd, kMaxTime});
        state.threadNoiseEnd = rest.end;
        return samples.threadNoise.append(
            m_samples->handlers.arena,
            {rest.start, rest.length(), static_cast<uint32_t>(layout.type->field("pid").integer(event)),
             static_cast<uint32_t>(std::clamp<int64_t>(nanos(rest.length() - own.length()), 0, UINT32_MAX))});
    }
    const auto vector = static_cast<size_t>(layout.type->field("vector").integer(event));
    const std::string_view name = kind == irq::Kind::Nmi          ? "handler"
                                  : kind == irq::Kind::Vector     ? layout.type->field("desc").text(event)
                                  : vector < kSoftirqNames.size() ? kSoftirqNames[vector]
                                                                  : "?";
    state.handlers.push_back({range, own.length(), {kind, std::string(name)}});
}

void Collector::takeSection(const Event& event, const Layout& layout, OnCpu& samples, PerCpu& state)
{
    auto& opened = state.opened[layout.kind];
    if (layout.role == Role::Open) {
        opened = opened.value_or(std::pair(event.time, event.pid));
        return;
    }
    // The idle task sleeps with both off, and is woken all the same.
    if (const auto start = std::exchange(opened, {});
        start && start->second != kIdlePid && event.pid != kIdlePid)
        samples.sections[layout.kind].append(
            m_samples->handlers.arena,
            {start->first, event.time - start->first, static_cast<uint32_t>(start->second)});
}

void Collector::addHandlers(Cpu cpu, std::vector<Noise>& handlers)
{
    irq::Interrupts& all = m_samples->handlers;
    std::ranges::stable_sort(handlers, {}, [](const Noise& each) { return each.range.start; });
    std::array<Timestamp, 3> ends{kMinTime, kMinTime, kMinTime};
    for (const Noise& noise : handlers) {
        const auto source =
            static_cast<uint32_t>(std::ranges::find(all.sources, noise.source) - all.sources.begin());
        if (source == all.sources.size())
            all.sources.push_back(noise.source);
        const size_t depth = noise.source.kind == irq::Kind::Softirq ? 0
                             : noise.source.kind == irq::Kind::Nmi   ? 2
                                                                     : 1;
        const TimeRange range = noise.range.clippedTo({ends[depth], kMaxTime});
        ends[depth] = range.end;
        const int64_t nested = std::clamp<int64_t>(nanos(range.length() - noise.self), 0, UINT32_MAX);
        all.cpus[cpu].byDepth[depth].append(
            all.arena, {range.start, range.length(), 2 * source, static_cast<uint32_t>(nested)});
    }
    for (size_t depth = 0; !handlers.empty() && depth < all.cpus[cpu].byDepth.size(); ++depth)
        all.cpus[cpu].byDepth[depth].seal(all.arena);
}

std::optional<WorstCase> Collector::worstCaseOf(const Trace& trace) const
{
    const auto fact = [&](std::string_view name) {
        const auto found = std::ranges::find(m_recording.facts, name, &Fact::name);
        return found == m_recording.facts.end() ? std::string() : found->value;
    };
    const auto microseconds = leadingInteger(fact("Latency"));
    const auto first = std::ranges::min_element(trace.streams(), {}, [](const Stream& stream) {
        return stream.blocks.empty() ? kMaxTime : stream.blocks.front().first;
    });
    if (!microseconds || *microseconds <= 0 || trace.eventCount() == 0)
        return std::nullopt;
    const std::string tracer = fact("Tracer");
    WorstCase worst{.kind = tracer == "preemptoff" ? WorstCase::PreemptOff : WorstCase::IrqsOff,
                    .cpu =
                        trace.cpuOf(static_cast<StreamId>(first - trace.streams().begin())).value_or(Cpu{}),
                    .holder = first->blocks.front().pid(0)};
    if (tracer.starts_with("wakeup")) {
        const auto woken =
            std::ranges::find_if(m_states, [](const auto& entry) { return entry.second.wakeup.has_value(); });
        const auto switched = std::ranges::find_if(
            m_states, [](const auto& entry) { return entry.second.switchedFrom.has_value(); });
        if (woken == m_states.end() || switched == m_states.end())
            return std::nullopt;
        worst = *woken->second.wakeup;
        worst.kind = WorstCase::Wakeup;
        worst.cpu = switched->first;
        worst.holder = *switched->second.switchedFrom;
    } else if (!tracer.ends_with("off")) {
        return std::nullopt;
    }
    // The times of such a report count from the start of its case.
    const Timestamp start = trace.range().start < Timestamp(1s) ? Timestamp() : trace.range().start;
    worst.range = {start, start + lengthOf(*microseconds, 1us)};
    worst.tracer = tracer;
    worst.began = fact("Started at");
    worst.ended = fact("Ended at");
    return worst;
}

std::shared_ptr<Samples> Collector::finish(const Trace& trace)
{
    Arena& arena = m_samples->handlers.arena;
    for (auto& [cpu, samples] : m_samples->cpus) {
        addHandlers(cpu, m_states[cpu].handlers);
        for (SpanList* spans : {&samples.threadNoise, &samples.sections[0], &samples.sections[1]})
            spans->seal(arena);
        // Without the events of its single gaps, osnoise still tells the longest of each period.
        for (const NoisePeriod& period :
             samples.gaps.empty() ? samples.periods : std::vector<NoisePeriod>()) {
            if (period.longest > 0ns)
                samples.gaps.push_back({{period.end - period.longest, period.end},
                                        period.pid,
                                        std::reduce(period.counts.begin() + 1, period.counts.end()),
                                        true});
        }
        std::ranges::stable_sort(samples.gaps, {}, [](const NoiseGap& gap) { return gap.range.start; });
    }
    std::erase_if(m_samples->cpus, [&](const auto& entry) {
        const OnCpu& each = entry.second;
        return each.cycles.empty() && each.gaps.empty() && each.periods.empty() && each.threadNoise.empty() &&
               each.sections[0].empty() && each.sections[1].empty() &&
               !m_samples->handlers.cpus.contains(entry.first);
    });
    m_samples->worstCase = worstCaseOf(trace);
    return m_samples->cpus.empty() && !m_samples->worstCase ? nullptr : m_samples;
}

} // namespace tracefin::tracers
