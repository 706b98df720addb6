// Each process's memory as counters. The event names an address space, not a process, and any task may log
// it: kswapd does when it takes pages away. So a space belongs to the process that last changed it from
// within.

#include "model/document/document.h"
#include "model/results/counter_table.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

class RssAnalysis final : public Analysis {
public:
    explicit RssAnalysis(const Recording& recording)
    {
        for (const EventType* type : recording.schema.types()) {
            if (type->name() == "rss_stat" || type->name() == "rss_stat_throttled")
                m_layouts[type->id()] = {type->field("mm_id"), type->field("curr"), type->field("member"),
                                         type->field("size")};
        }
    }

    Subscription subscription() const override
    {
        Subscription wanted;
        for (const auto& [type, layout] : m_layouts)
            wanted.types.push_back(type);
        return wanted;
    }

    void consume(std::span<const Event* const> events) override
    {
        for (const Event* event : events) {
            if (event->type == kGapType)
                continue;
            const Layout& layout = m_layouts.at(event->type);
            const int64_t kind = layout.member.integer(*event, -1);
            // Early vendor kernels name no space, and log only a task's own.
            if (kind >= 0 && kind < std::ssize(kKinds) && layout.size.isIn(*event))
                m_samples.push_back({event->time, layout.size.integer(*event),
                                     layout.space.integer(*event, -1 - raw(event->pid)), event->pid,
                                     static_cast<uint8_t>(kind), layout.isCurrent.integer(*event, 1) != 0});
        }
    }

    Results finish(const Document& document) override
    {
        const ThreadTable& threads = document.threads();
        std::map<ThreadId, std::array<CounterSeries, kKinds.size()>> processes;
        for (const Sample& sample : std::exchange(m_samples, {})) {
            if (const auto owner = ownerOf(sample, threads))
                processes[*owner][sample.kind].append(sample.time, static_cast<double>(sample.bytes));
        }

        constexpr size_t kFewProcesses = 8;
        Results results;
        for (auto& [owner, kinds] : processes) {
            const Thread& thread = threads[owner];
            const Pid process = thread.process.value_or(thread.pid);
            const Timestamp end = thread.life.end - 1ns;
            const std::string name = fmt::format("{}-{}", document.taskName(process, end), raw(process));
            Lane lane{.id = "rss/" + name,
                      .title = name + " memory",
                      .group = "Memory",
                      .shownAtFirst = processes.size() <= kFewProcesses};
            for (size_t kind = 0; kind < kinds.size(); ++kind) {
                kinds[kind].name = fmt::format("{} ({})", kKinds[kind], name);
                kinds[kind].unit = std::string("B");
                if (kinds[kind].size() > 0)
                    lane.counters.push_back(std::make_shared<CounterSeries>(std::move(kinds[kind])));
            }
            results.lanes.push_back(std::move(lane));
        }
        if (!results.lanes.empty())
            results.tables["counters"] = counterRows(results.lanes);
        return results;
    }

private:
    /// By the event's `member`.
    static constexpr std::array kKinds{"rss file", "rss anon", "swap", "rss shmem"};

    struct Layout {
        Field space, isCurrent, member, size;
    };
    struct Sample {
        Timestamp time;
        int64_t bytes;
        int64_t space;
        Pid pid;
        uint8_t kind;
        bool isCurrent;
    };

    /// One thread stands for each process. A space's id is given out again after an exit or an exec.
    std::optional<ThreadId> ownerOf(const Sample& sample, const ThreadTable& threads)
    {
        auto known = m_owners.find(sample.space);
        if (known != m_owners.end() && threads[known->second].life.end < sample.time) {
            m_owners.erase(known);
            known = m_owners.end();
        }
        const auto emitter = sample.isCurrent ? threads.find(sample.pid, sample.time) : std::nullopt;
        if (!emitter || (known != m_owners.end() && !threads[*emitter].process))
            return known == m_owners.end() ? std::nullopt : std::optional(known->second);
        const Pid process = threads[*emitter].process.value_or(sample.pid);
        const auto leader = threads.find(process, sample.time);
        return m_owners[sample.space] =
                   leader ? *leader : m_standIns.try_emplace(process, *emitter).first->second;
    }

    std::map<TypeId, Layout> m_layouts;
    std::vector<Sample> m_samples;
    std::unordered_map<int64_t, ThreadId> m_owners;
    /// For processes whose leaders are not in the trace.
    std::unordered_map<Pid, ThreadId> m_standIns;
};

} // namespace

Plugin rssStatPlugin()
{
    return {.name = "rss_stat",
            .description = "The memory of each process",
            .tables = {countersTable()},
            .start = [](const Recording& recording) { return std::make_unique<RssAnalysis>(recording); }};
}

} // namespace tracefin
