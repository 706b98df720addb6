#include "plugins/sched/lanes.h"

#include "plugins/shared/task_labels.h"
#include "plugins/shared/unknown_cpu.h"

#include <fmt/core.h>

namespace tracefin::sched {
namespace {

Details describe(const Document& document, ThreadId thread, const Phase& phase)
{
    const TaskLabels labels(document);
    const Schedule& schedule = labels.schedule();
    const History& history = schedule.of(thread);
    const Thread& who = document.threads()[thread];
    Details details{.title = fmt::format("{}: {}", who.label(phase.range.end), nameOf(phase.state))};
    if ((phase.state == State::Running || phase.isRunnable()) && ifKnown(phase.cpu))
        details.facts.push_back({"CPU", std::to_string(raw(phase.cpu))});
    if (!history.priorities.empty())
        details.facts.push_back({"Priority", labels.priority(thread, phase.range.start)});
    if (who.process && who.process != who.pid)
        details.facts.push_back({"Process", std::to_string(raw(*who.process))});
    if (phase.crossesLoss)
        details.facts.push_back({"Caution", "events were lost meanwhile"});

    // A run is explained by the wait before it, and a sleep by the wake-up after it.
    Phase wait = phase;
    if (phase.state == State::Running) {
        const auto before = history.waits.before(phase.range.start + 1ns);
        const bool adjoins =
            before && before->start <= phase.range.start && before->end() >= phase.range.start;
        wait = !adjoins                             ? Phase{}
               : before->end() == phase.range.start ? Phase::unpacked(*before)
                                                    : schedule.phaseAt(thread, phase.range.start - 1ns);
        if (wait.isRunnable())
            details.facts.push_back({"Waited before", formatDuration(wait.range.length())});
        const bool dies = phase.range.end == history.known.end;
        if (const State next = schedule.phaseAt(thread, phase.range.end).state; dies || next != State::Absent)
            details.facts.push_back({"Then", dies ? "dead" : std::string(nameOf(next))});
    }
    const Timestamp woken = wait.state == State::Woken ? wait.range.start : wait.range.end;
    if (wait.waker.thread) {
        details.facts.push_back({"Woken by", labels.waker(wait.waker, woken)});
        details.cause = labels.placeOf(wait.waker, woken);
        const Timestamp arrival = phase.state == State::Running ? phase.range.start : woken;
        details.links.push_back({*details.cause,
                                 {{arrival, arrival},
                                  thread,
                                  phase.state == State::Running ? std::optional(phase.cpu) : std::nullopt}});
    }

    const auto placeOfRun = [&](const std::optional<Span>& run) -> std::optional<Place> {
        return run ? std::optional(Place{run->range(), thread, ifKnown(static_cast<Cpu>(run->label))})
                   : std::nullopt;
    };
    details.previous = placeOfRun(history.runs.before(phase.range.start));
    details.next = placeOfRun(history.runs.from(phase.range.start + 1ns));
    details.subject = Place{wait.isRunnable() ? wait.range : phase.range, thread};
    return details;
}

class CpuLegend final : public SpanLegend {
public:
    CpuLegend(const Document& document, Cpu cpu) : m_document(document), m_cpu(cpu) {}

    Look look(uint32_t label) const override
    {
        return label == Schedule::kUnknownRunner ? Look{Ink::Unknown} : Look{Ink::Task, label - 1};
    }

    std::string caption(const Span& span) const override
    {
        return span.label == Schedule::kUnknownRunner
                   ? "unknown"
                   : m_document.threads()[ThreadId{span.label - 1}].label(span.end());
    }

    Details details(const Span& span) const override
    {
        if (span.label == Schedule::kUnknownRunner)
            return {"Unknown", {{"Why", "switches were lost or not recorded here"}}};
        return describe(m_document, ThreadId{span.label - 1}, {span.range(), State::Running, m_cpu});
    }

private:
    const Document& m_document;
    Cpu m_cpu;
};

class ThreadLegend final : public SpanLegend {
public:
    enum class Layer : uint8_t { Runs, Waits, Sleeps };

    ThreadLegend(const Document& document, ThreadId thread, Layer layer)
        : m_document(document), m_thread(thread), m_layer(layer)
    {
    }

    Look look(uint32_t label) const override
    {
        constexpr std::array kInks{Ink::Runnable, Ink::Preempted, Ink::Blocked, Ink::Stopped, Ink::Unknown};
        if (m_layer != Layer::Waits)
            return {Ink::Task, raw(m_thread)};
        const Phase phase = Phase::unpacked({.label = label});
        return {phase.crossesLoss ? Ink::Unknown : kInks[slot(phase.state)]};
    }

    std::string caption(const Span& span) const override
    {
        if (m_layer == Layer::Runs)
            return ifKnown(static_cast<Cpu>(span.label)) ? fmt::format("CPU {}", span.label) : "running";
        const Phase phase = m_layer == Layer::Waits ? Phase::unpacked(span) : Phase{.state = State::Sleeping};
        return fmt::format("{} {}", nameOf(phase.crossesLoss ? State::Unknown : phase.state),
                           formatDuration(span.duration));
    }

    Details details(const Span& span) const override
    {
        Phase phase = m_layer == Layer::Runs
                          ? Phase{span.range(), State::Running, static_cast<Cpu>(span.label)}
                          : Phase::unpacked(span);
        if (m_layer == Layer::Sleeps || (m_layer == Layer::Waits && !phase.isRunnable()))
            phase = m_document.shared<Schedule>()->phaseAt(m_thread, span.start);
        return describe(m_document, m_thread, phase);
    }

private:
    const Document& m_document;
    ThreadId m_thread;
    Layer m_layer;
};

} // namespace

Results lanesOf(const std::shared_ptr<const Schedule>& schedule, const Document& document)
{
    Results results;
    for (const Cpu cpu : document.trace().cpus()) {
        if (const SpanList* spans = schedule->of(cpu))
            results.lanes.push_back(
                {.id = cpuLaneId(cpu),
                 .layers = {{{schedule, spans}, std::make_shared<CpuLegend>(document, cpu)}}});
    }
    results.threadLanes = [schedule, &document](ThreadId thread) -> std::vector<Lane> {
        using Layer = ThreadLegend::Layer;
        const History& history = schedule->of(thread);
        if (history.known.empty() && history.runs.empty())
            return {};
        const auto legend = [&](Layer layer) {
            return std::make_shared<ThreadLegend>(document, thread, layer);
        };
        return {{.id = kThreadLaneId,
                 .layers = {{{schedule, &history.waits}, legend(Layer::Waits), 0, SpanLayer::Kind::State},
                            {{schedule, &history.runs}, legend(Layer::Runs), 0, SpanLayer::Kind::State}},
                 .baseline = history.known,
                 .baselineLegend = legend(Layer::Sleeps)}};
    };
    return results;
}

} // namespace tracefin::sched
