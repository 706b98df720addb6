// The switches say how long a thread ran and waited, and the samples say where.
//
// Running time is shared among the thread's samples by their periods. A preemption strikes wherever the
// thread is, so the last sample stands for it. A sleep is different: the thread has gone somewhere else to
// sleep, so it has a stack only if a sample caught it on its way into the scheduler or out of it.

#include "plugins/calls/wall_clock.h"

namespace tracefin::calls {
namespace {

using sched::Phase;
using sched::State;
using Samples = std::vector<StackSample>;

bool measuresRunning(const SampleSet& set)
{
    const std::string& name = set.name;
    return (name.find("cycles") != std::string::npos || name.find("-clock") != std::string::npos) &&
           name.find("stall") == std::string::npos;
}

std::map<ThreadId, Samples> byThread(const Calls& calls,
                                     const std::function<bool(const SampleSet&)>& isWanted)
{
    std::map<ThreadId, Samples> threads;
    if (const auto set = std::ranges::find_if(calls.sampleSets, isWanted); set != calls.sampleSets.end()) {
        for (const StackSample& sample : set->samples)
            threads[sample.thread].push_back(sample);
    }
    return threads;
}

/// Both ends count.
std::span<const StackSample> within(const Samples& samples, TimeRange range)
{
    return {std::ranges::lower_bound(samples, range.start, {}, &StackSample::time),
            std::ranges::upper_bound(samples, range.end, {}, &StackSample::time)};
}

/// A stretch off the CPU, between two runs.
struct Wait {
    Phase phase;
    TimeRange runBefore;
    TimeRange runAfter;
};

std::vector<Wait> waitsOf(const sched::Schedule& schedule, ThreadId thread)
{
    std::vector<Wait> waits;
    const SpanList& runs = schedule.of(thread).runs;
    runs.forEach({}, [&](const Span& run) {
        const auto next = runs.from(run.end() + 1ns);
        for (Phase phase = schedule.phaseAt(thread, run.end());
             phase.state != State::Running && phase.state != State::Absent;
             phase = schedule.phaseAt(thread, phase.range.end)) {
            if (phase.state != State::Unknown && !phase.crossesLoss)
                waits.push_back({phase, run.range(), next ? next->range() : TimeRange{kMaxTime, kMaxTime}});
        }
    });
    return waits;
}

/// Finds where one thread waited.
class WaitStacks {
public:
    WaitStacks(const Calls& calls, const Samples& running, const Samples& switches,
               const std::vector<Wait>& waits)
        : m_calls(calls), m_running(running), m_switches(switches)
    {
        for (const Wait& wait : waits) {
            if (const uint32_t stack = wait.phase.isRunnable() ? 0 : inScheduler(wait); stack != 0)
                m_sleepsFrom[m_calls.stacks[stack].caller] = stack;
        }
    }

    /// 0 if that is not known.
    uint32_t of(const Wait& wait) const
    {
        if (const auto taken = within(m_switches, wait.runBefore); !taken.empty())
            return taken.back().stack;
        if (const uint32_t stack = inScheduler(wait); stack != 0)
            return stack;
        if (const auto before = within(m_running, wait.runBefore); wait.phase.isRunnable())
            return before.empty() ? 0 : before.back().stack;
        const uint32_t sleeper =
            findBeside(wait, [&](uint32_t stack) { return m_sleepsFrom.contains(stack); });
        return sleeper != 0 ? m_sleepsFrom.at(sleeper) : 0;
    }

private:
    /// The outermost frame that passes the test, in the samples on either side of the wait; or 0.
    uint32_t findBeside(const Wait& wait, const std::function<bool(uint32_t)>& test) const
    {
        const auto isLate = [](const StackSample& sample, TimeRange run) {
            return run.end - sample.time < sample.time - run.start;
        };
        const auto before = within(m_running, wait.runBefore);
        const auto after = within(m_running, wait.runAfter);
        uint32_t found = 0;
        for (uint32_t stack :
             {!before.empty() && isLate(before.back(), wait.runBefore) ? before.back().stack : 0,
              !after.empty() && !isLate(after.front(), wait.runAfter) ? after.front().stack : 0}) {
            for (; stack != 0; stack = m_calls.stacks[stack].caller)
                found = test(stack) ? stack : found;
        }
        return found;
    }

    uint32_t inScheduler(const Wait& wait) const
    {
        return findBeside(wait, [&](uint32_t stack) {
            const Function& function = m_calls.functions[m_calls.stacks[stack].function];
            return function.kind == Function::Kernel &&
                   (function.name == "__schedule" || function.name == "schedule");
        });
    }

    const Calls& m_calls;
    const Samples& m_running;
    const Samples& m_switches;
    /// By the stack that was seen to call the scheduler in some sleep: the stack with that call.
    std::map<uint32_t, uint32_t> m_sleepsFrom;
};

void shareOut(Duration time, const Samples& samples, Samples& into)
{
    double whole = 0;
    for (const StackSample& sample : samples)
        whole += static_cast<double>(sample.weight);
    double reached = 0;
    for (Duration given{}; const StackSample& sample : samples) {
        reached += static_cast<double>(sample.weight);
        const Duration due = scaled(time, reached / whole);
        into.emplace_back(sample).weight = nanos(due - std::exchange(given, due));
    }
}

} // namespace

bool isTakenAtSwitches(std::string_view set)
{
    const std::string_view event = set.substr(0, set.find_first_of(":/"));
    return event == "sched_switch" || event == "context-switches" || event == "cs";
}

void addWallClock(const sched::Schedule& schedule, const std::function<uint32_t(ThreadId, Timestamp)>& taskAt,
                  StackPool& pool, Calls& calls)
{
    auto running = byThread(calls, measuresRunning);
    auto switches = byThread(calls, [](const SampleSet& set) { return isTakenAtSwitches(set.name); });
    SampleSet on{kOnCpuSamples, SampleSet::Weight::Duration};
    SampleSet off{kOffCpuSamples, SampleSet::Weight::Duration};
    const auto mark = [&](uint32_t stack, State state, Function::Kind kind) {
        return pool.push(stack, calls.functions.named('[' + std::string(sched::nameOf(state)) + ']', kind));
    };
    for (const ThreadId thread : schedule.threadsIn({})) {
        const std::vector<Wait> waits = waitsOf(schedule, thread);
        const WaitStacks stacks(calls, running[thread], switches[thread], waits);
        for (const Wait& wait : waits) {
            const auto [start, end] = wait.phase.range;
            const uint32_t stack = stacks.of(wait);
            off.samples.push_back(
                {start, nanos(end - start),
                 mark(stack != 0 ? stack : taskAt(thread, start), wait.phase.state, Function::OffCpu), thread,
                 wait.phase.cpu});
        }
        Duration runTime{};
        schedule.of(thread).runs.forEach({}, [&](const Span& run) {
            runTime += run.duration;
            if (running[thread].empty())
                on.samples.push_back({run.start, nanos(run.duration),
                                      mark(taskAt(thread, run.start), State::Running, Function::Own), thread,
                                      static_cast<Cpu>(run.label)});
        });
        shareOut(runTime, running[thread], on.samples);
    }
    SampleSet wall{kWallClockSamples, SampleSet::Weight::Duration, on.samples};
    wall.samples.insert(wall.samples.end(), off.samples.begin(), off.samples.end());
    for (SampleSet* set : {&on, &off, &wall}) {
        if (!set->samples.empty())
            calls.sampleSets.push_back(std::move(*set));
    }
}

} // namespace tracefin::calls
