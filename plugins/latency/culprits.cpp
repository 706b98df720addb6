#include "plugins/latency/culprits.h"

#include "plugins/latency/handlers.h"

namespace tracefin::latency {
namespace {

class CulpritTally {
public:
    enum class Party : uint8_t { Task, Interrupt, Idle, Sleep, Device, Unknown };

    explicit CulpritTally(const CauseInputs& inputs) : m_inputs(inputs) {}

    /// `id` is a ThreadId, or for interrupts and devices the index of a source plus one.
    void add(Party party, size_t id, Timestamp when, Duration time)
    {
        if (time > 0ns)
            m_entries.try_emplace({party, id}, Entry{when}).first->second.time += time;
    }

    void addCpu(Cpu cpu, TimeRange range)
    {
        // In steps, so that an hour of a busy CPU is never in memory at once.
        const Duration step = std::max<Duration>(1s, range.length() / 1024);
        for (Timestamp at = range.start; at < range.end; at += step) {
            const TimeRange part{at, std::min(at + step, range.end)};
            addHolders(cpu, part, m_inputs.holdersOf(cpu, part));
        }
    }

    void addHolders(Cpu cpu, TimeRange range, std::span<const Holder> holders)
    {
        const auto handlers = handlersOn(m_inputs.interrupts, cpu, range);
        for (const HandlerRun& run : handlers)
            add(Party::Interrupt, run.source + 1, run.range.start, run.range.length());
        auto first = handlers.begin();
        for (const Holder& holder : holders) {
            Duration time = holder.range.length();
            while (first != handlers.end() && first->range.end <= holder.range.start)
                ++first;
            for (auto run = first; run != handlers.end() && run->range.start < holder.range.end; ++run)
                time -= run->range.clippedTo(holder.range).length();
            constexpr std::array kParties{Party::Task, Party::Idle, Party::Unknown};
            add(kParties[holder.kind], slot(holder.thread), holder.range.start, time);
        }
    }

    std::vector<Culprit> culprits() const
    {
        std::vector<std::pair<std::pair<Party, size_t>, Entry>> entries(m_entries.begin(), m_entries.end());
        std::ranges::stable_sort(entries, {}, [](const auto& each) {
            return std::tuple(-each.second.time, each.first.first, each.second.when);
        });
        std::vector<Culprit> all;
        all.reserve(entries.size());
        for (const auto& [key, entry] : entries)
            all.emplace_back(culpritOf(key.first, key.second, entry.when)).time = entry.time;
        return all;
    }

private:
    struct Entry {
        Timestamp when;
        Duration time{};
    };

    Culprit culpritOf(Party party, size_t id, Timestamp when) const
    {
        const auto thread = static_cast<ThreadId>(id);
        const auto& sources = m_inputs.interrupts.sources;
        switch (party) {
        case Party::Task:
            return {.kind = "task",
                    .name = std::string(m_inputs.threads[thread].nameAt(when)),
                    .thread = thread,
                    .priority =
                        m_inputs.schedule.of(thread).priorities.empty()
                            ? ""
                            : m_inputs.labels.priority(thread, m_inputs.mostUrgentMoment(thread, when)),
                    .look = {Ink::Task, raw(thread)}};
        case Party::Interrupt:
            return {.kind = sources[id - 1].kind == irq::Kind::Softirq ? "softirq" : "irq",
                    .name = sources[id - 1].name,
                    .look = sources[id - 1].look()};
        case Party::Idle:
            return {.kind = "idle", .name = "idle", .look = {Ink::Stopped}};
        case Party::Sleep:
            return {.kind = "sleep",
                    .name = std::string(m_inputs.threads[thread].nameAt(when)),
                    .thread = thread,
                    .look = {Ink::Stopped}};
        case Party::Device:
            return {.kind = "device", .name = id ? sources[id - 1].name : "device", .look = {Ink::Blocked}};
        default:
            return {.kind = "unknown", .name = "unknown", .look = {Ink::Unknown}};
        }
    }

    const CauseInputs& m_inputs;
    std::map<std::pair<Party, size_t>, Entry> m_entries;
};

bool usesCpu(const Step& step)
{
    using enum sched::State;
    return step.isOverdue || step.state == Running || step.state == Woken || step.state == Preempted;
}

/// Locks and timed waits are uninterruptible too, so it takes an interrupt or signs of I/O to blame a device.
bool awaitsDevice(const Step& step, const CriticalPath& path)
{
    if (step.state != sched::State::Uninterruptible)
        return false;
    const std::string& cause = path.shares[step.share].cause->name;
    return step.endedBy ? !step.endedBy->isTimer : cause == "disk_io" || cause == "page_fault";
}

} // namespace

std::vector<Culprit> culpritsOf(const CauseInputs& inputs, const CriticalPath& path, TimeRange range)
{
    using Party = CulpritTally::Party;
    CulpritTally tally(inputs);
    for (auto step = path.steps.begin(); step != path.steps.end();) {
        const auto next = std::find_if(step + 1, path.steps.end(), [&](const Step& each) {
            return !usesCpu(*step) || !usesCpu(each) || each.cpu != step->cpu;
        });
        const TimeRange part = TimeRange{step->range.start, next[-1].range.end}.clippedTo(range);
        const auto* sources = inputs.interrupts.sources.data();
        if (usesCpu(*step))
            tally.addCpu(step->cpu, part);
        else if (awaitsDevice(*step, path))
            tally.add(Party::Device, step->endedBy ? static_cast<size_t>(step->endedBy - sources) + 1 : 0,
                      part.start, part.length());
        else if (step->state == sched::State::Sleeping || step->state == sched::State::Stopped ||
                 step->state == sched::State::Uninterruptible)
            tally.add(Party::Sleep, slot(step->thread), part.start, part.length());
        else
            tally.add(Party::Unknown, 0, part.start, part.length());
        step = next;
    }
    return tally.culprits();
}

std::vector<Culprit> culpritsOf(const CauseInputs& inputs, const Measurement& measured, TimeRange range)
{
    CulpritTally tally(inputs);
    tally.addHolders(measured.cpu, range, measured.holders);
    return tally.culprits();
}

std::vector<Culprit> culpritsOn(const CauseInputs& inputs, Cpu cpu, TimeRange range)
{
    CulpritTally tally(inputs);
    tally.addCpu(cpu, range);
    return tally.culprits();
}

} // namespace tracefin::latency
