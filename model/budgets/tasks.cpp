// Measures tasks' delays and response times, from the tables of the schedule and from the explainer.

#include "model/base/text.h"
#include "model/budgets/measurement.h"
#include "model/query/time_ranges.h"
#include "model/query/vocabulary.h"

#include <fmt/format.h>

namespace tracefin::budgets {
namespace {

using Ranges = std::vector<TimeRange>;

/// Visits the parts of joined ranges that lie within `range`.
template <typename Visit>
void forEachWithin(const Ranges& ranges, TimeRange range, const Visit& visit)
{
    for (auto each = std::ranges::upper_bound(ranges, range.start, {}, &TimeRange::end);
         each != ranges.end() && each->start < range.end; ++each)
        visit(each->clippedTo(range));
}

Duration timeWithin(const Ranges& ranges, TimeRange range)
{
    Duration time{};
    forEachWithin(ranges, range, [&](TimeRange part) { time += part.length(); });
    return time;
}

/// One thread's time. Each list is in order.
struct Life {
    /// From due to done. Empty if it has no period.
    Ranges cycles;
    std::vector<std::pair<TimeRange, Cpu>> runs;
    /// For a CPU, uninterruptible or stopped.
    Ranges waits;
    /// The waits for a CPU that are in no cycle.
    Ranges queueing;
    Ranges sleeps;
    int64_t wakeups = 0;
    /// The wait, and the work, that the trace ends in.
    Duration lastWait{};
    Duration lastWork{};
};

Scope scopeOfTasks(const Budget& budget, const Document& document)
{
    const auto threads = document.threads().matching(budget.subject);
    if (threads.empty())
        throw Failure(unmatchedNames({.kind = Expression::Kind::Task, .literal = budget.subject}, {&document})
                          .front()
                          .message);
    return {.threads = std::set(threads.begin(), threads.end()), .cycleEvents = budget.cycle};
}

std::map<ThreadId, Life> livesIn(Document& document, const Scope& scope)
{
    const auto states = tableOf(document, "thread_states");
    const auto periodic = tableOf(document, "periodic");
    if (!states || !periodic)
        throw Failure(schedulerBlindSpot(document.trace()));
    std::map<ThreadId, Life> lives;
    periodic->samples(scope, nullptr,
                      [&](const Sample& cycle) { lives[*cycle.thread].cycles.push_back(cycle.range); });
    states->rows(scope, [&](TableRow&& row) {
        const std::string& state = std::get<std::string>(row.cells.back());
        const TimeRange range = row.place->range;
        const bool isLast = range.end + 1ns >= document.trace().range().end;
        const bool isQueued = state == "runnable" || state == "preempted";
        const bool isWait = isQueued || state == "uninterruptible" || state == "stopped";
        Life& life = lives[*row.place->thread];
        if (state == "running")
            life.runs.emplace_back(range, *row.place->cpu);
        else if (state == "sleeping")
            life.sleeps.push_back(range);
        else if (isWait && isLast)
            life.lastWait = range.length();
        else if (isWait)
            life.waits.push_back(range);
        if (isQueued && !isLast && (life.cycles.empty() || timeWithin(life.cycles, range) == 0ns))
            life.queueing.push_back(range);
        life.wakeups += state == "runnable";
        if (isLast && (isWait || state == "running")) {
            // The task has not rested since its last cycle, or its last sleep.
            const Timestamp sinceSleep = life.sleeps.empty() ? kMinTime : life.sleeps.back().end;
            const Timestamp sinceCycle = life.cycles.empty() ? range.start : life.cycles.back().end;
            life.lastWork = range.end - std::max(sinceSleep, sinceCycle);
        }
    });
    return lives;
}

std::map<Cpu, Ranges> interruptsIn(Document& document)
{
    std::map<Cpu, Ranges> interrupts;
    if (const auto table = tableOf(document, "irqs"))
        table->samples({}, nullptr, [&](const Sample& each) { interrupts[*each.cpu].push_back(each.range); });
    for (auto& [cpu, ranges] : interrupts)
        joinOverlapping(ranges);
    return interrupts;
}

/// The delays that only their cause tells from a rest: late timers, and waits for locks and devices.
std::map<ThreadId, Ranges> explainedDelays(const Document& document, const std::map<ThreadId, Life>& lives)
{
    Scope scope{.threads = std::set<ThreadId>()};
    for (const auto& [thread, life] : lives) {
        if (life.cycles.empty()) {
            scope.threads->insert(thread);
            scope.limits[thread] = 1ns;
        }
    }
    std::map<ThreadId, Ranges> delays;
    for (const Finding& finding : scope.limits.empty() ? std::vector<Finding>() : document.findings(scope)) {
        // A wait for another task's work on its behalf is its own work too.
        if (!finding.explanation || finding.explanation->cause == "own_work" || finding.kind == "long_cycle")
            continue;
        for (const Place& place :
             finding.incidents.empty() ? std::vector{finding.place} : finding.incidents) {
            if (place.thread)
                delays[*place.thread].push_back(place.range);
        }
    }
    return delays;
}

/// A periodic task has one delay in each cycle. A sleep within it may be a wait for a lock or the task's own
/// choice, so it counts up to the longest hold-up that the explainer knows.
std::vector<Instance> delaysOfCycles(ThreadId thread, Life& life, std::map<Cpu, Ranges>& interrupts,
                                     Duration longest)
{
    for (const auto& [run, cpu] : life.runs)
        forEachWithin(interrupts[cpu], run, [&life](TimeRange part) { life.waits.push_back(part); });
    joinOverlapping(life.waits);
    std::vector<Instance> delays;
    for (const TimeRange cycle : life.cycles) {
        Duration late{};
        forEachWithin(life.sleeps, cycle,
                      [&](TimeRange sleep) { late += sleep.start == cycle.start ? sleep.length() : 0ns; });
        const Duration waited = timeWithin(life.waits, cycle);
        const Duration most = std::min(longest, waited + timeWithin(life.sleeps, cycle));
        delays.push_back({std::max(late + waited, most), {cycle, thread}});
    }
    return delays;
}

/// Outside cycles, each wait is a delay.
std::vector<Instance> delaysOfWaits(ThreadId thread, const Life& life, Ranges explained)
{
    std::ranges::copy(life.queueing, std::back_inserter(explained));
    joinOverlapping(explained);
    std::vector<Instance> delays;
    for (const TimeRange wait : explained)
        delays.push_back({wait.length(), {wait, thread}});
    return delays;
}

/// The tracer measures each wake-up of its own threads, and needs no scheduler events for that.
Measurement timerlatDelays(Document& document, const Scope& scope)
{
    Measurement found{.noun = "delay"};
    if (const auto samples = tableOf(document, "timerlat_samples")) {
        samples->rows({}, [&](TableRow&& row) {
            const bool isOfThread = std::ranges::count(row.cells, Value(std::string("thread"))) > 0;
            if (isOfThread && row.place && row.place->thread && scope.has(*row.place->thread))
                found.add(row.place->range.length(), *row.place);
        });
    }
    return found;
}

void noteTimers(const Trace& trace, Measurement& found)
{
    if (!trace.has("hrtimer_start"))
        found.notes.emplace_back(
            "Without timer:hrtimer_* events, a late timer shows only where it breaks a period.");
}

} // namespace

Measurement measureDelays(const Budget& budget, Document& document)
{
    if (!document.explainer())
        throw Failure(schedulerBlindSpot(document.trace()));
    const Scope scope = scopeOfTasks(budget, document);
    const auto isTimerlats = [&](ThreadId thread) {
        return document.threads()[thread].name().starts_with("timerlat");
    };
    if (document.trace().has("timerlat") && std::ranges::all_of(*scope.threads, isTimerlats))
        return timerlatDelays(document, scope);
    Measurement found{.noun = "delay", .blindSpot = schedulerBlindSpot(document.trace())};
    auto longest = document.explainer()->longestHoldUp(scope);
    if (longest && longest->crossesLoss)
        longest.reset();
    if (longest)
        found.add(longest->heldUp, {longest->episodeOrPlace(), longest->place.thread, longest->place.cpu});

    auto lives = livesIn(document, scope);
    auto explained = explainedDelays(document, lives);
    auto interrupts = interruptsIn(document);
    for (auto& [thread, life] : lives) {
        std::vector<Instance> delays = delaysOfWaits(thread, life, explained[thread]);
        if (!life.cycles.empty())
            std::ranges::move(delaysOfCycles(thread, life, interrupts, longest ? longest->heldUp : 0ns),
                              std::back_inserter(delays));
        for (const Instance& delay : delays) {
            const bool isCounted = longest && longest->place.thread == thread &&
                                   delay.place.range.overlaps(longest->episodeOrPlace());
            if (!isCounted)
                found.add(delay.length, delay.place);
        }
        if (life.lastWait > 0ns)
            found.unfinished.push_back(life.lastWait);
    }
    if (longest && found.worst->length == longest->heldUp)
        found.explanation = longest;
    noteTimers(document.trace(), found);
    return found;
}

Measurement measureResponses(const Budget& budget, Document& document)
{
    /// It takes as many cycles to see a period.
    constexpr int64_t kFewestWakeups = 8;
    if (!document.trace().has("sched_switch"))
        throw Failure(schedulerBlindSpot(document.trace()));
    Measurement found{.noun = "cycle", .blindSpot = schedulerBlindSpot(document.trace())};
    for (const auto& [thread, life] : livesIn(document, scopeOfTasks(budget, document))) {
        for (const TimeRange cycle : life.cycles)
            found.add(cycle.length(), {cycle, thread});
        if (!life.cycles.empty() && life.lastWork > 0ns)
            found.unfinished.push_back(life.lastWork);
        if (life.cycles.empty() && life.wakeups >= kFewestWakeups && budget.cycle.empty())
            found.doubts[Doubt::Aperiodic] =
                document.threads()[thread].label() + " matches too, but keeps to no period.";
    }
    if (!found.worst)
        throw Failure(budget.subject +
                      " keeps to no period. Mark its cycles with cycle = \"FILTER\", or use task.");
    noteTimers(document.trace(), found);
    return found;
}

} // namespace tracefin::budgets
