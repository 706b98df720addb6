#include "plugins/latency/explanation.h"

#include "model/base/text.h"
#include "plugins/latency/block_requests.h"
#include "plugins/latency/culprits.h"
#include "plugins/latency/measurements.h"
#include "plugins/latency/path_steps.h"
#include "plugins/shared/unknown_cpu.h"

#include <fmt/core.h>

namespace tracefin::latency {

using namespace sched;

namespace {

constexpr size_t kMostEvidence = 6;

std::string amountOf(Duration part, Duration whole)
{
    if (part == whole)
        return "all of that";
    // Rounded down, so that a part never reads as the whole.
    return fmt::format("{} ({}%) of that", formatDuration(part), static_cast<int>(100 * share(part, whole)));
}

std::string kindOf(const Diagnosis& diagnosis)
{
    if (diagnosis.isExcess())
        return "long_cycle";
    if (diagnosis.phase.isRunnable())
        return diagnosis.phase.state == State::Woken ? "late_wakeup" : "long_preemption";
    if (diagnosis.is("priority_inversion"))
        return "priority_inversion";
    if (std::ranges::any_of(diagnosis.path.shares, [](const Share& share) {
            return share.claim.isLock && !share.claim.isInferred && !share.segment->waiter;
        }))
        return "lock_wait";
    switch (diagnosis.phase.state) {
    case State::Uninterruptible:
        return "uninterruptible_wait";
    case State::Stopped:
    case State::Sleeping:
        return diagnosis.is("none") ? "none" : diagnosis.is("stopped") ? "stopped" : "long_sleep";
    default:
        return "none";
    }
}

/// "server-12 (nice 0), which waited for worker-13 (nice 0)"
std::string chainOf(const CauseInputs& inputs, const Share& share)
{
    constexpr size_t kMostNamed = 4;
    std::string text;
    for (size_t index = 1; index < share.chain.size(); ++index) {
        if (index < kMostNamed || index + 1 == share.chain.size()) {
            text += index == 1           ? ""
                    : index > kMostNamed ? ", and through others for "
                                         : ", which waited for ";
            text += inputs.labels.task(share.chain[index], share.claim.range.start);
        }
    }
    return text;
}

/// The first sentence, if it is about the one wait.
std::string describeDelay(const CauseInputs& inputs, const Diagnosis& diagnosis, const std::string& victim)
{
    const Phase& phase = diagnosis.phase;
    const TimeRange delay = diagnosis.delay;
    const std::string length = (phase.isOpen ? "at least " : "") + formatDuration(delay.length());
    const std::string start = formatSeconds(delay.start, 6);
    if (phase.isRunnable()) {
        const int cpu =
            raw(phase.range.empty()
                    ? phase.cpu
                    : inputs.schedule.queuesDuring(diagnosis.suspect.thread, phase).front().first);
        if (phase.cpu == kUnknownCpu)
            return fmt::format("{} was preempted for {} at {} s.", victim, length, start);
        if (phase.state == State::Preempted)
            return fmt::format("{} was preempted on CPU {} for {} at {} s{}.", victim, cpu, length, start,
                               cpu == raw(phase.cpu) || phase.isOpen
                                   ? ""
                                   : fmt::format(", and then ran on CPU {}", raw(phase.cpu)));
        if (phase.range.length() < delay.length() / 2)
            return fmt::format("{} was due at {} s, but ran {} late.", victim, start, length);
        return fmt::format("{} was woken, then waited {} at {} s for CPU {}.", victim, length, start, cpu);
    }
    if (const std::string chain = diagnosis.chief ? chainOf(inputs, *diagnosis.chief) : "";
        diagnosis.chief && !chain.empty()) {
        const bool isForLock = diagnosis.chief->segment->lockWaiter == diagnosis.suspect.thread;
        return fmt::format("{} waited {} at {} s for {}{}.", victim, length, start,
                           isForLock ? "a lock held by " : "", chain);
    }
    if (diagnosis.chief && diagnosis.chief->claim.isLock)
        return fmt::format("{} waited {} at {} s for a lock.", victim, length, start);
    const char* state = phase.state == State::Uninterruptible ? "was blocked, uninterruptibly,"
                        : phase.state == State::Running       ? "was on its CPU"
                        : phase.state == State::Sleeping && diagnosis.is("none") ? "was asleep"
                        : phase.state == State::Absent || phase.state == State::Unknown
                            ? "is not shown by the trace"
                            : "was held up";
    return fmt::format("{} {} for {} at {} s.", victim, state, length, start);
}

/// The first sentence, if it is about a whole episode or a range.
std::string describeStretch(const CauseInputs& inputs, const Diagnosis& diagnosis, const std::string& victim,
                            bool isRange)
{
    const TimeRange range = diagnosis.suspect.episode.range;
    const Spread& usual = diagnosis.suspect.habits->episodes;
    const std::string length = formatDuration(range.length());
    const std::string start = formatSeconds(range.start, 6);
    const std::string chain = diagnosis.chief ? chainOf(inputs, *diagnosis.chief) : "";
    return (isRange ? fmt::format("This is {} of {}, from {} s.", length, victim, start)
                    : fmt::format("{} took {} at {} s{}.", victim, length, start,
                                  usual.isKnown() ? ", where it usually takes " + formatDuration(usual.median)
                                                  : "")) +
           (chain.empty() ? "" : " It waited for " + chain + '.');
}

void addCause(const CauseInputs& inputs, const Diagnosis& diagnosis, Duration whole, Explanation& explanation)
{
    const Share& chief = *diagnosis.chief;
    Duration time = std::min(chief.time, whole);
    // A task's share in the list of culprits is without the interrupts on top of it. The sentence must agree.
    const auto listed = std::ranges::find(explanation.culprits, chief.claim.blamed, &Culprit::thread);
    if (chief.claim.blamed && listed != explanation.culprits.end() && listed->kind == "task" &&
        listed->time < time && listed->time > time - time / 20)
        time = listed->time;
    CauseText text =
        chief.cause->describe({inputs, *chief.segment, chief.claim, amountOf(time, whole), time == whole});
    explanation.summary += ' ' + text.sentence;
    Duration total{};
    for (const Share& each : diagnosis.path.shares)
        total += each.cause->name == chief.cause->name ? each.time : 0ns;
    if (chief.cause->rank > 0 && time < whole / 2 && total > time + whole / 10)
        explanation.summary +=
            " With others like it, that makes " + amountOf(std::min(total, whole), whole) + '.';
    std::ranges::stable_sort(text.evidence, {}, &Evidence::time);
    text.evidence.resize(std::min(text.evidence.size(), kMostEvidence));
    explanation.evidence = std::move(text.evidence);
    explanation.stack = std::move(text.stack);
    if (diagnosis.is("none"))
        return;
    if (const auto blamed = chief.claim.blamed)
        explanation.blame = Blame{blamed, std::string(inputs.threads[*blamed].nameAt(chief.claim.range.end))};
    else if (!text.blamed.empty())
        explanation.blame = Blame{std::nullopt, text.blamed};
    explanation.advice = text.advice;
    if (diagnosis.isProved)
        return;
    if (!diagnosis.is("unknown"))
        explanation.summary += " This is inferred; the events do not prove it.";
    if (diagnosis.suspect.episode.dueIsInferred)
        text.needs.push_back(kTimerEvents);
    if (!inputs.hasContextFlags)
        text.needs.push_back(kInterruptEvents);
    if (const std::string command = recordingCommand(inputs, text.needs); !command.empty())
        explanation.advice +=
            (explanation.advice.empty() ? "" : " ") + ("To settle it, record these events too: " + command);
}

} // namespace

Explanation explanationOf(const CauseInputs& inputs, const Diagnosis& diagnosis, bool isRange)
{
    const Suspect& suspect = diagnosis.suspect;
    const Episode& episode = suspect.episode;
    const Phase& phase = diagnosis.phase;
    const bool hasCpu = phase.state != State::Absent && !isRange;
    Explanation explanation{
        .kind = isRange ? "range" : kindOf(diagnosis),
        .place = {diagnosis.delay, suspect.thread, hasCpu ? ifKnown(phase.cpu) : std::nullopt},
        .culprits = episode.measured ? culpritsOf(inputs, *episode.measured, episode.range)
                                     : culpritsOf(inputs, diagnosis.path, diagnosis.delay),
        .chain = diagnosis.path.links,
        .crossesLoss = diagnosis.path.crossesLoss,
        .cause = diagnosis.cause->name,
        .isProved = diagnosis.isProved,
        .episode = episode.range,
        .heldUp = diagnosis.heldUp,
        .path = stepsOf(inputs, diagnosis.path)};
    const bool isAnswer = suspect.kind == Suspect::Sleep && !episode.isWhole && phase.waker.thread;
    if (const Spread& usual =
            isAnswer ? suspect.habits->awaitingFor(*phase.waker.thread) : suspect.habits->episodes;
        usual.isKnown())
        explanation.usual = usual.median;
    // An arrow for each interrupt of a long episode would hide the lanes.
    std::erase_if(explanation.chain, [&](const Link& link) {
        return !link.from.thread &&
               !upTo(diagnosis.delay.end, diagnosis.delay.length()).contains(link.to.range.start);
    });
    if (const Timestamp woken = phase.range.start;
        phase.state == State::Woken && phase.waker.thread && woken == diagnosis.delay.start)
        explanation.chain.push_back(
            {inputs.labels.placeOf(phase.waker, woken), {{woken, woken}, suspect.thread}});

    if (episode.measured) {
        addCause(inputs, diagnosis, episode.range.length(), explanation);
        describeMeasurement(inputs, suspect, explanation);
        return explanation;
    }

    const std::string victim = inputs.labels.task(suspect.thread, diagnosis.delay.end - 1ns);
    // The one wait speaks for the episode only if it is nearly all that the cause has claimed.
    const bool isOneWait =
        !isRange && !diagnosis.isExcess() && !diagnosis.delay.empty() &&
        (suspect.kind != Suspect::Cycle || diagnosis.delay.length() >= suspect.excess() / 2) &&
        (!diagnosis.chief || (diagnosis.chief->time <= scaled(diagnosis.delay.length(), 1.02) &&
                              diagnosis.chief->claim.range.overlaps(diagnosis.delay)));
    explanation.summary = (diagnosis.is("priority_inversion") ? "Priority inversion: " : "") +
                          (isOneWait ? describeDelay(inputs, diagnosis, victim)
                                     : describeStretch(inputs, diagnosis, victim, isRange));
    if (diagnosis.chief)
        addCause(inputs, diagnosis, (isOneWait ? diagnosis.delay : episode.range).length(), explanation);
    if (diagnosis.is("none") && !isRange && phase.state != State::Absent)
        explanation.summary += suspect.kind == Suspect::OverLimit ? " That is over the limit that you set."
                               : phase.state == State::Sleeping   ? " That is no delay."
                                                                  : " That is no spike for this task.";
    return explanation;
}

Explanation explanationOf(const CauseInputs& inputs, Cpu cpu, TimeRange range)
{
    Explanation explanation{
        .kind = "range", .place = {range, std::nullopt, cpu}, .culprits = culpritsOn(inputs, cpu, range)};
    explanation.summary = fmt::format("This is {} of CPU {}, from {} s.", formatDuration(range.length()),
                                      raw(cpu), formatSeconds(range.start, 6));
    if (explanation.culprits.empty())
        return explanation;
    const Culprit& first = explanation.culprits.front();
    const std::string amount = amountOf(first.time, range.length());
    const std::string detail = first.thread ? inputs.task(*first.thread, range.start) : first.name;
    explanation.summary +=
        first.kind == "idle" ? " The CPU was idle for " + amount + '.'
        : first.kind == "unknown"
            ? " The trace does not show what happened in " + amount + '.'
            : fmt::format(" {}{} ran for {}.", first.thread ? "" : "The handler of ", detail, amount);
    explanation.cause = first.kind == "unknown" ? "unknown" : "none";
    explanation.isProved = first.kind != "unknown";
    explanation.path = {{range, std::nullopt, cpu, "running", explanation.cause, detail, first.look}};
    return explanation;
}

std::optional<Explanation> explanationOfRequest(const CauseInputs& inputs, const Place& place)
{
    std::optional<BlockRequest> request;
    inputs.events.first({"block_rq_complete", upTo(place.range.end, 0ns)},
                        [&](const LoggedEvent& completion) {
                            request = requestOf(inputs, completion, place.range.start - 10s);
                            if (!request->issue || (*request->issue)->time != place.range.start)
                                request.reset();
                            return request.has_value();
                        });
    if (!request)
        return std::nullopt;
    const auto owner = request->owner(inputs);
    const std::string device = deviceName(request->device());
    const Look look{Ink::Blocked};
    return Explanation{
        .kind = "range",
        .place = place,
        .summary = fmt::format("This is {}. {}", request->words(),
                               owner ? inputs.task(*owner, request->start()) + " had submitted it."
                                     : "The trace does not show who submitted it."),
        .culprits = {{.kind = "device", .name = device, .time = place.range.length(), .look = look}},
        .cause = "disk_io",
        .isProved = true,
        .blame = Blame{std::nullopt, device},
        .path = {{place.range, owner, std::nullopt, "uninterruptible", "disk_io", "disk " + device, look}},
        .evidence = request->evidence()};
}

std::string titleOf(const CauseInputs& inputs, const Explanation& explanation)
{
    const std::string victim(
        inputs.threads[*explanation.place.thread].nameAt(explanation.place.range.end - 1ns));
    if (explanation.kind == "critical_section")
        return victim + (explanation.cause == "irqs_off" ? " kept interrupts off" : " kept preemption off");
    if (const auto& blame = explanation.blame; blame && blame->thread != explanation.place.thread)
        return victim + " held up by " + (!blame->thread && isDigit(blame->name.front()) ? "disk " : "") +
               blame->name;
    return victim + (explanation.cause == "own_work"              ? " ran long"
                     : explanation.cause == "none"                ? " ran late"
                     : explanation.kind == "uninterruptible_wait" ? " blocked"
                                                                  : " held up");
}

std::string recordingCommand(const CauseInputs& inputs, std::span<const Need> needs)
{
    std::string arguments;
    for (const Need& need : needs) {
        if (!inputs.events.has(need.names) && arguments.find(need.arguments) == std::string::npos)
            arguments += ' ' + std::string(need.arguments);
    }
    return arguments.empty() ? "" : "trace-cmd record" + arguments;
}

} // namespace tracefin::latency
