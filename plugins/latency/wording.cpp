#include "plugins/latency/wording.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin::latency {
namespace {

using namespace sched;
using Party = Ledger::Party;

std::string selection(Duration part, Duration whole)
{
    // Rounding down keeps "100%" for the whole.
    return fmt::format("{} ({}%)", formatDuration(part), static_cast<int>(100 * share(part, whole)));
}

std::string nameOf(const TaskLabels& labels, const Ledger::Entry& entry)
{
    if (entry.party == Party::Task)
        return labels.task(ThreadId{entry.id}, entry.when);
    // An interrupt that holds the CPU starts its sentence; a device's does not.
    return (entry.party == Party::Interrupt ? "The " : "") +
           labels.interrupts().sources[entry.id - 1].label();
}

/// Who had the largest share.
std::string blame(const TaskLabels& labels, const Ledger& ledger, Duration whole,
                  std::optional<ThreadId> victim)
{
    const auto entries = ledger.entries();
    if (entries.empty())
        return {};
    const Ledger::Entry& first = entries.front();
    const std::string amount = selection(first.time, whole);
    const auto others = std::ranges::count(entries, Party::Task, &Ledger::Entry::party);
    switch (first.party) {
    case Party::Task:
    case Party::Interrupt:
        if (first.keeping < first.time / 2)
            return fmt::format(
                " {} ran for {} of that.",
                first.party == Party::Task && ThreadId{first.id} == victim ? "It" : nameOf(labels, first),
                amount);
        if (first.kept != victim)
            return fmt::format(" {} kept {} off CPU {} for {} of that.", nameOf(labels, first),
                               labels.threads()[first.kept].label(first.when), raw(first.cpu), amount);
        if (first.time < whole / 2 && others > 2)
            return fmt::format(" {} took turns on the CPU; {} had the most, {}.", counted(others, "task"),
                               nameOf(labels, first), amount);
        return fmt::format(" {} held the CPU for {} of that.", nameOf(labels, first), amount);
    case Party::Idle:
        return fmt::format(
            " The CPU was idle for {} of that{}.", amount,
            victim ? ", which points to a deep idle state, throttling or a stalled virtual machine" : "");
    case Party::Sleep:
        return fmt::format(
            " {} slept for {} of that.",
            ThreadId{first.id} == victim ? "It" : labels.threads()[ThreadId{first.id}].label(first.when),
            amount);
    case Party::Device:
        return first.id ? fmt::format(" {} of that was a wait that {} ended.", amount, nameOf(labels, first))
                        : " The trace does not show what it waited for.";
    default:
        return fmt::format(" The trace does not show what happened in {} of that.", amount);
    }
}

std::string describeLockWait(const TaskLabels& labels, const Delay& delay, const std::string& victim,
                             const std::string& length)
{
    const Ledger::Entry keeper = *delay.cause();
    const auto& wakers = delay.ledger.wakers();
    std::string holders;
    for (const ThreadId waker : wakers) {
        holders +=
            (holders.empty() ? "" : ", which waited for ") + labels.task(waker, delay.phase.range.start);
        if (waker == keeper.kept)
            break;
    }
    return fmt::format("{}{} waited {} for a lock held by {}{}. {} kept {} off CPU {} for {} of that.",
                       delay.kind == Delay::Kind::Inversion ? "Priority inversion: " : "", victim, length,
                       holders, delay.isInferred ? " (the lock is inferred from the wake-ups)" : "",
                       nameOf(labels, keeper), labels.threads()[keeper.kept].label(keeper.when),
                       raw(keeper.cpu), selection(keeper.keeping, delay.phase.range.length()));
}

std::string summaryOf(const TaskLabels& labels, const Delay& delay)
{
    const Phase& phase = delay.phase;
    const std::string victim = labels.task(delay.victim, phase.range.start);
    const std::string length =
        fmt::format("{}{} at {} s", phase.isOpen ? "at least " : "", formatDuration(phase.range.length()),
                    formatSeconds(phase.range.start, 6));
    if (delay.kind == Delay::Kind::Inversion || delay.kind == Delay::Kind::LockWait)
        return describeLockWait(labels, delay, victim, length);
    const int cpu = raw(phase.isRunnable() && !phase.range.empty()
                            ? labels.schedule().queuesDuring(delay.victim, phase).front().first
                            : phase.cpu);
    const std::string what =
        delay.kind == Delay::Kind::LateWakeup
            ? fmt::format("{} was woken, then waited {} for CPU {}.", victim, length, cpu)
        : delay.kind == Delay::Kind::Preemption
            ? fmt::format("{} was preempted on CPU {} for {}.", victim, cpu, length)
            : fmt::format("{} was blocked, uninterruptibly, for {}.", victim, length);
    return what + (phase.crossesLoss ? " Events were lost meanwhile, so it may have run unseen."
                                     : blame(labels, delay.ledger, phase.range.length(), delay.victim));
}

std::string adviceOn(const TaskLabels& labels, const Ledger& ledger, Duration whole)
{
    const auto dominates = [&](Party party) { return ledger.timeOf(party) > whole / 2; };
    if (ledger.crossesLoss())
        return "Record with a larger buffer (-b), or fewer events.";
    if (dominates(Party::Unknown))
        return "Record sched:sched_switch on every CPU, without a filter.";
    if (!labels.schedule().hasWakeups)
        return "Record sched:sched_waking too, to see wake-up delays and who waits for whom.";
    if (labels.interrupts().cpus.empty())
        return "Record irq and irq_vectors (or ipi) too, to tell the time of interrupts from that of tasks.";
    if (dominates(Party::Idle))
        return "Record power:cpu_idle to see the idle state, and ipi or irq_vectors to see when the CPU was "
               "told.";
    return dominates(Party::Device)
               ? "Record block, or sched:sched_switch with stack traces (-T), to see what it waited for."
               : "";
}

Explanation accountOf(const TaskLabels& labels, const Place& place, const Ledger& ledger)
{
    Explanation explanation{.place = place,
                            .chain = ledger.chain(),
                            .advice = adviceOn(labels, ledger, place.range.length()),
                            .crossesLoss = ledger.crossesLoss()};
    for (const Ledger::Entry& entry : ledger.entries())
        explanation.culprits.push_back(ledger.culpritOf(entry));
    return explanation;
}

} // namespace

std::string titleOf(const TaskLabels& labels, const Delay& delay)
{
    const std::string victim(labels.threads()[delay.victim].nameAt(delay.phase.range.end));
    const auto cause = delay.cause();
    if (delay.kind == Delay::Kind::Uninterruptible)
        return victim + " blocked";
    if (!cause || (cause->party != Party::Task && cause->party != Party::Interrupt))
        return victim + (cause && cause->party == Party::Idle ? " late on an idle CPU" : " held up");
    if (delay.phase.isRunnable() && cause->time < delay.phase.range.length() / 2)
        return victim + " queued on a busy CPU";
    return victim + " held up by " + delay.ledger.culpritOf(*cause).name;
}

Explanation explanationOf(const TaskLabels& labels, const Delay& delay)
{
    Explanation explanation = accountOf(labels, delay.place(), delay.ledger);
    explanation.kind = nameOf(delay.kind);
    explanation.summary = summaryOf(labels, delay);
    if (delay.isInferred && delay.phase.state == State::Sleeping)
        explanation.advice =
            "Record syscalls:sys_enter_futex and sys_exit_futex too, to be sure that it was a lock.";
    const Timestamp start = delay.phase.range.start;
    if (delay.phase.state == State::Woken && delay.phase.waker.thread)
        explanation.chain.push_back(
            {labels.placeOf(delay.phase.waker, start), {{start, start}, delay.victim}});
    return explanation;
}

Explanation explanationOf(const TaskLabels& labels, const Place& place, const Ledger& ledger)
{
    Explanation explanation = accountOf(labels, place, ledger);
    explanation.kind = "range";
    const std::string who =
        place.thread ? labels.task(*place.thread, place.range.start) : fmt::format("CPU {}", raw(*place.cpu));
    explanation.summary = fmt::format("This is {} of {}, from {} s.{}", formatDuration(place.range.length()),
                                      who, formatSeconds(place.range.start, 6),
                                      blame(labels, ledger, place.range.length(), place.thread));
    return explanation;
}

} // namespace tracefin::latency
