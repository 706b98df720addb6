#include "plugins/latency/measurements.h"

#include "plugins/latency/handlers.h"

#include <fmt/format.h>

namespace tracefin::latency {
namespace {

using tracers::TimerlatCycle;
using tracers::WorstCase;

/// A tracer is run to find short delays, so one that is far over its usual counts from this on.
constexpr Duration kLeastUnusual = 50us;
constexpr Duration kAlwaysNotable = 250us;
constexpr size_t kMostPerCpu = 500;
/// rtla runs its timerlat threads at FIFO 95.
constexpr int kTimerlatPriority = 4;
constexpr double kMeasuredUrgency = 196;

/// What a suspect is made of. There are millions of these, and few suspects.
struct Measured {
    TimeRange range;
    Measurement::Kind kind = Measurement::Timerlat;
    Pid pid{};
    /// Who had the CPU, where no event says otherwise.
    std::optional<Pid> holder;
    Duration overdue{};
    bool isHardware = false;
    bool isPlaceUnknown = false;
};

/// By kind, those of one CPU that overlap the range.
std::vector<std::vector<Measured>> measuredOn(const tracers::OnCpu& own, TimeRange range)
{
    std::vector<std::vector<Measured>> all(4);
    // A last sample that lacks its thread's part is the thread's all the same.
    std::optional<Pid> thread;
    for (const TimerlatCycle& cycle : own.cycles) {
        thread = cycle.pid ? cycle.pid : thread;
        const Duration overdue = std::clamp(cycle.latencies[TimerlatCycle::Irq], 0ns, cycle.range().length());
        if (cycle.range().overlaps(range))
            all[Measurement::Timerlat].push_back({cycle.range(), Measurement::Timerlat,
                                                  thread.value_or(cycle.interrupted.value_or(kIdlePid)),
                                                  cycle.interrupted, overdue});
    }
    for (const tracers::NoiseGap& gap : own.gaps) {
        if (gap.range.overlaps(range))
            all[Measurement::Noise].push_back(
                {gap.range, Measurement::Noise, gap.pid, {}, {}, gap.interferences == 0, gap.isPlaceUnknown});
    }
    for (const auto kind : {Measurement::IrqsOff, Measurement::PreemptOff}) {
        own.sections[kind - Measurement::IrqsOff].forEach(range, [&](const Span& span) {
            if (span.duration >= kLeastUnusual || range.length() == 1ns)
                all[kind].push_back(
                    {span.range(), kind, static_cast<Pid>(span.label), static_cast<Pid>(span.label)});
        });
    }
    return all;
}

std::vector<Holder> holdersDuring(const CauseInputs& inputs, Cpu cpu, const Measured& measured,
                                  ThreadId victim)
{
    const TimeRange range = measured.range;
    const auto holderOf = [&](TimeRange part, std::optional<Pid> pid) {
        const auto thread = pid ? inputs.threads.find(*pid, part.start, cpu) : std::nullopt;
        return pid == kIdlePid ? Holder{part, Holder::Idle}
               : thread        ? Holder{part, Holder::Task, *thread}
                               : Holder{part};
    };
    if (measured.isPlaceUnknown)
        return {{range}};
    std::vector<Holder> holders = inputs.holdersOf(cpu, range);
    if (std::ranges::count(holders, Holder::Unknown, &Holder::kind) > 0 ||
        measured.kind == Measurement::Noise) {
        holders.clear();
        Timestamp reached = range.start;
        if (const auto own = inputs.samples->cpus.find(cpu); own != inputs.samples->cpus.end()) {
            own->second.threadNoise.forEach(range, [&](const Span& span) {
                const TimeRange part = span.range().clippedTo(range);
                holders.push_back(holderOf({reached, part.start}, measured.holder));
                holders.push_back(holderOf(part, static_cast<Pid>(span.label)));
                reached = part.end;
            });
        }
        // A sample alone shows who was interrupted, but not who ran after that.
        if (measured.kind == Measurement::Timerlat && !inputs.events.has("thread_noise"))
            return {holderOf({range.start, range.start + measured.overdue}, measured.holder),
                    {{range.start + measured.overdue, range.end}}};
        const bool hasSwitched = !holders.empty() && measured.kind == Measurement::Timerlat;
        holders.push_back(hasSwitched ? Holder{{reached, range.end}, Holder::Task, victim}
                                      : holderOf({reached, range.end}, measured.holder));
    }
    std::vector<Holder> joined;
    for (const Holder& holder : holders) {
        if (!joined.empty() && joined.back().kind == holder.kind && joined.back().thread == holder.thread)
            joined.back().range.end = holder.range.end;
        else if (!holder.range.empty())
            joined.push_back(holder);
    }
    return joined;
}

std::optional<Suspect> suspectOf(const CauseInputs& inputs, Cpu cpu, const Measured& measured,
                                 const std::shared_ptr<const Habits>& habits)
{
    const auto thread = inputs.threads.find(measured.pid, measured.range.end, cpu);
    if (!thread || measured.range.empty())
        return std::nullopt;
    Measurement measurement{measured.kind,
                            cpu,
                            inputs.priorityAt(*thread, measured.range.end),
                            holdersDuring(inputs, cpu, measured, *thread),
                            measured.isHardware,
                            !measured.isPlaceUnknown};
    if (measured.kind == Measurement::Timerlat && inputs.schedule.of(*thread).priorities.empty())
        measurement.priority = kTimerlatPriority;
    if (const auto& worst = inputs.samples->worstCase; worst && worst->range == measured.range) {
        measurement.priority = worst->kind == WorstCase::Wakeup ? worst->priority : measurement.priority;
        measurement.began = worst->began;
        measurement.ended = worst->ended;
    }
    Episode episode = Episode::of(measured.range);
    episode.woken += measured.overdue;
    episode.isWhole = true;
    episode.measured = std::make_shared<const Measurement>(std::move(measurement));
    return Suspect{Suspect::Measured, *thread, episode, habits,
                   share(measured.range.length(), 1ms) * kMeasuredUrgency};
}

std::optional<Suspect> worstCaseOf(const CauseInputs& inputs)
{
    const auto& worst = inputs.samples->worstCase;
    if (!worst)
        return std::nullopt;
    constexpr std::array kKinds{Measurement::IrqsOff, Measurement::PreemptOff, Measurement::Wakeup};
    return suspectOf(inputs, worst->cpu,
                     {worst->range, kKinds[worst->kind],
                      worst->kind == WorstCase::Wakeup ? worst->woken : worst->holder, worst->holder},
                     std::make_shared<Habits>());
}

bool isIn(const Scope& scope, const std::optional<Suspect>& suspect)
{
    return suspect && scope.has(suspect->thread) && scope.has(suspect->episode.measured->cpu) &&
           suspect->episode.range.overlaps(scope.range);
}

/// Only timerlat measures every time, and so has a usual.
std::shared_ptr<const Habits> habitsOf(const tracers::OnCpu& own, Measurement::Kind kind)
{
    std::vector<Duration> lengths;
    for (size_t index = 0; kind == Measurement::Timerlat && index < own.cycles.size();
         index += own.cycles.size() / 4096 + 1)
        lengths.push_back(own.cycles[index].range().length());
    return std::make_shared<const Habits>(Habits{.episodes = Spread::of(std::move(lengths))});
}

/// As rtla's auto-analysis splits a sample.
std::string splitOf(const CauseInputs& inputs, const Suspect& suspect)
{
    const Episode& episode = suspect.episode;
    const Measurement& measured = *episode.measured;
    const TimeRange after{episode.woken, episode.range.end};
    const auto handlers = handlersOn(inputs.interrupts, measured.cpu, after);
    std::map<std::string, Duration> parts;
    std::optional<size_t> timer;
    for (const HandlerRun& run : handlers) {
        const irq::Kind kind = inputs.interrupts.sources[run.source].kind;
        // The sample is written inside the timer's own handler, which is thus the first.
        const bool isOwn = !timer && kind != irq::Kind::Softirq && kind != irq::Kind::Nmi &&
                           run.range.start <= after.start + 2us;
        timer = timer.value_or(run.source);
        parts[isOwn                        ? "its handler"
              : kind == irq::Kind::Nmi     ? "NMIs"
              : kind == irq::Kind::Softirq ? "softirqs"
                                           : "other interrupts"] += run.range.length();
    }
    std::string blocker;
    for (const Holder& holder : measured.holders) {
        Duration time = holder.range.clippedTo(after).length();
        for (const HandlerRun& run : handlers)
            time -= run.range.clippedTo(holder.range).length();
        if (holder.kind != Holder::Task || holder.thread == suspect.thread || time <= 0ns)
            continue;
        const bool isFirst =
            measured.holders.front().kind == Holder::Task && holder.thread == measured.holders.front().thread;
        blocker = isFirst ? "the blocking thread " + inputs.threads[holder.thread].label(holder.range.end)
                          : blocker;
        parts[isFirst ? blocker : "other threads"] += time;
    }
    std::vector<std::string> words{"the delay of the interrupt " +
                                   formatDuration(episode.woken - episode.range.start)};
    Duration rest = after.length();
    for (const std::string& name : std::vector<std::string>{
             "its handler", blocker, "NMIs", "other interrupts", "softirqs", "other threads"}) {
        if (const auto part = parts.find(name); part != parts.end()) {
            words.push_back(name + ' ' + formatDuration(part->second));
            rest -= part->second;
        }
    }
    if (rest > 0ns)
        words.push_back((parts.empty() ? "from there to the thread " : "the rest ") + formatDuration(rest));
    return fmt::format(" The sample splits into {}.", fmt::join(words, ", "));
}

} // namespace

void addMeasurements(const CauseInputs& inputs, const Scope& scope, Survey& survey)
{
    if (!inputs.samples)
        return;
    if (const auto worst = worstCaseOf(inputs); isIn(scope, worst)) {
        survey.suspects.push_back(*worst);
        survey.longest.push_back(*worst);
    }
    for (const auto& [cpu, own] : inputs.samples->cpus) {
        for (std::vector<Measured>& all :
             scope.has(cpu) ? measuredOn(own, scope.range) : std::vector<std::vector<Measured>>()) {
            const auto end = all.begin() + static_cast<ptrdiff_t>(std::min(all.size(), kMostPerCpu));
            std::ranges::partial_sort(all, end, std::greater(),
                                      [](const Measured& each) { return each.range.length(); });
            const auto habits = all.empty() ? nullptr : habitsOf(own, all.front().kind);
            survey.sampleCount += std::ssize(all);
            for (auto each = all.begin(); each != end; ++each) {
                const Duration length = each->range.length();
                const auto suspect = suspectOf(inputs, cpu, *each, habits);
                if (!isIn(scope, suspect))
                    continue;
                survey.worstSample = std::max(survey.worstSample, length);
                if (each == all.begin())
                    survey.longest.emplace_back(*suspect).importance = share(length, 1ms);
                const auto limit = scope.limits.find(suspect->thread);
                const bool isUnusual = habits->episodes.isKnown() && habits->episodes.isExceededBy(length) &&
                                       length >= kLeastUnusual;
                if (limit != scope.limits.end() ? length <= limit->second
                                                : length < kAlwaysNotable && !isUnusual)
                    break;
                survey.suspects.push_back(*suspect);
            }
        }
    }
}

std::vector<Suspect> measurementsAt(const CauseInputs& inputs, const Scope& scope, Timestamp time)
{
    std::vector<Suspect> suspects;
    if (!inputs.samples)
        return suspects;
    Scope moment = scope;
    moment.range = {time, time + 1ns};
    if (const auto worst = worstCaseOf(inputs); isIn(moment, worst))
        suspects.push_back(*worst);
    for (const auto& [cpu, own] : inputs.samples->cpus) {
        for (const auto& all : measuredOn(own, moment.range)) {
            for (const Measured& each : all) {
                if (const auto suspect = suspectOf(inputs, cpu, each, habitsOf(own, each.kind));
                    isIn(moment, suspect))
                    suspects.push_back(*suspect);
            }
        }
    }
    return suspects;
}

void describeMeasurement(const CauseInputs& inputs, const Suspect& suspect, Explanation& explanation)
{
    const Measurement& measured = *suspect.episode.measured;
    const TimeRange range = suspect.episode.range;
    const std::string length = formatDuration(range.length());
    const std::string where =
        fmt::format("on CPU {} at {} s", raw(measured.cpu), formatSeconds(range.start, 6));
    const std::string task = inputs.labels.task(suspect.thread, range.end);
    std::string opening;
    switch (measured.kind) {
    case Measurement::Timerlat:
        explanation.kind = "timer_latency";
        opening = fmt::format(
            "timerlat measured a latency of {} {}{}.", length, where,
            explanation.usual ? ", where " + formatDuration(*explanation.usual) + " is usual" : "");
        explanation.summary += splitOf(inputs, suspect);
        break;
    case Measurement::Noise:
        explanation.kind = "noise";
        opening = fmt::format("The measuring loop of {} did not run for {} {}.", task, length, where);
        break;
    case Measurement::Wakeup:
        explanation.kind = "late_wakeup";
        opening = fmt::format("{} was woken, then waited {} for CPU {}.", task, length, raw(measured.cpu));
        break;
    default:
        explanation.kind = "critical_section";
        opening = fmt::format("A critical section lasted {} {}.", length, where);
    }
    explanation.summary = opening + explanation.summary;
    // These tracers write the stack of whoever was in the way as the delay ends.
    const auto stack = measured.kind == Measurement::Noise
                           ? std::nullopt
                           : inputs.events.first({"kernel_stack",
                                                  {range.end - std::min<Duration>(range.length() / 10, 20us),
                                                   range.end + 200us},
                                                  measured.cpu});
    if (stack)
        explanation.stack = inputs.stackOf(*stack);
}

} // namespace tracefin::latency
