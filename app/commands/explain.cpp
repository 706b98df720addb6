#include "app/console.h"
#include "app/timing_arguments.h"
#include "app/trace_arguments.h"
#include "model/query/explanation_text.h"
#include "model/query/outliers.h"
#include "model/query/summary.h"
#include "model/query/vocabulary.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

Explanation nothingToExplain(const Document& document, std::string summary)
{
    return {.kind = "none",
            .place = {{Timestamp{}, Timestamp{}}},
            .summary = std::move(summary),
            .cause = document.explainer() ? "none" : "unknown"};
}

/// What could hide a delay from a budget. Empty if nothing does.
std::string blindSpotOf(const Trace& trace, TimeRange range)
{
    if (trace.has("sched_switch") && !trace.has("sched_waking") && !trace.has("sched_wakeup") &&
        !trace.has("timerlat") && !trace.has("wakeup"))
        return "it has no wake-ups. Record sched:sched_waking too.";
    for (const Stream& stream : trace.streams()) {
        // A buffer that has wrapped only starts late.
        if (std::ranges::any_of(stream.gaps, [&](const Gap& gap) {
                return gap.range.start != kMinTime && gap.range.overlaps(range);
            }))
            return "events are missing. Record with a larger buffer (-b), or fewer events.";
    }
    return {};
}

class Explain final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.required("FILE", "", m_path, kFileHelp);
        arguments.optional("--task", "NAME|PID", m_task,
                           "This task's worst delay, instead of the first finding");
        arguments.optional("--at", "TIME", m_at,
                           "The delay, slow transfer or slow span that is going on at this time");
        arguments.optional("--from", "TIME", m_from,
                           "With --task, account for its time from here; without, look only from here");
        arguments.optional("--to", "TIME", m_to, "The same, up to here");
        arguments.optional("--budget", "TIME", m_budget,
                           "Exit with status 3 if a task was held up for longer, as in 500us");
        m_timing.declare(arguments);
        arguments.flag("--json", m_json, "Write JSON");
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        const Duration budget = m_budget ? parseDuration(*m_budget).value_or(-1ns) : Duration::max();
        if (budget < 0ns)
            throw UsageError("--budget '" + *m_budget + "': give a length of time, as in 500us or 2ms.");
        if (m_at && (m_from || m_to))
            throw UsageError("Give either --at, or --from and --to.");
        rangeFrom({});
        m_timing.goals();
        const auto document = m_plugins.open(m_path);
        // A guard that cannot see delays must not pass.
        if (!document->explainer() && (m_budget || m_task))
            throw Failure(m_path + ": " + nothingFound(*document));

        const Scope scope = scopeIn(*document);
        const auto longest = !m_budget ? std::nullopt
                             : m_at    ? std::optional(choose(*document, scope))
                                       : document->explainer()->longestHoldUp(scope);
        const bool isOver = longest && !longest->crossesLoss && longest->heldUp > budget;
        const Explanation explanation = isOver ? *longest : choose(*document, scope);
        print((m_json ? explanationAsJson : explanationAsText)(explanation, document->threads()));
        if (isOver) {
            complain(fmt::format("{}: {} is over the budget of {}.", m_path, formatDuration(longest->heldUp),
                                 formatDuration(budget)));
            return OverBudget;
        }
        const std::string blindSpot =
            !m_budget ? ""
            : longest ? blindSpotOf(document->trace(), m_at ? longest->episodeOrPlace() : scope.range)
                      : "it shows no delay that could be measured.";
        if (!blindSpot.empty())
            throw Failure(fmt::format("{}: the budget cannot be judged, because {}", m_path, blindSpot));
        return Done;
    }

private:
    /// For --at, it starts at that time.
    TimeRange rangeFrom(Timestamp origin) const
    {
        return {m_at     ? timeArgument("--at", *m_at, origin)
                : m_from ? timeArgument("--from", *m_from, origin)
                         : kMinTime,
                m_to ? timeArgument("--to", *m_to, origin) : kMaxTime};
    }

    Scope scopeIn(const Document& document) const
    {
        Scope scope =
            m_timing.appliedTo({m_at ? TimeRange() : rangeFrom(document.trace().range().start)}, document);
        if ((m_from || m_to) && scope.range.clippedTo(document.trace().range()).empty())
            throw Failure(m_path + ": --from and --to leave nothing of the trace.");
        if (!m_task)
            return scope;
        const auto threads = document.threads().matching(*m_task);
        if (threads.empty())
            throw Failure(m_path + ": " +
                          unmatchedNames({.kind = Expression::Kind::Task, .literal = *m_task}, {&document})
                              .front()
                              .message);
        scope.threads.emplace(threads.begin(), threads.end());
        return scope;
    }

    Explanation choose(Document& document, const Scope& scope) const
    {
        const auto explainer = document.explainer();
        const Timestamp time = rangeFrom(document.trace().range().start).start;
        // A budget is about tasks alone.
        if (m_at && !m_budget) {
            analyse(document);
            if (const auto outlier = outlierAt(document, scope, time))
                return explain(document, *outlier);
        }
        if ((!m_task && !m_at) || !explainer) {
            analyse(document);
            auto findings = document.findings(scope);
            if (m_at)
                std::erase_if(findings, [&](const Finding& each) {
                    return !each.place.range.overlaps({time, time + 1us});
                });
            if (!findings.empty())
                return explain(document, findings.front());
            return nothingToExplain(document, nothingFound(document, scope));
        }
        if (m_at) {
            const std::string summary =
                m_task ? fmt::format("The trace does not show {} at {} s.", *m_task, formatSeconds(time))
                       : fmt::format("No task was delayed at {} s, as far as the trace shows.",
                                     formatSeconds(time));
            return explainer->delayAt(scope, time)
                .value_or(nothingToExplain(document, withBlindSpots(document, summary)));
        }
        const auto worst = m_from || m_to ? accountFor(document, scope) : explainer->worstDelay(scope);
        return worst.value_or(nothingToExplain(
            document, withBlindSpots(document, *m_task + " was never delayed, as far as the trace shows.")));
    }

    /// Of several tasks of one name, that which was held up the longest.
    static std::optional<Explanation> accountFor(const Document& document, const Scope& scope)
    {
        std::optional<Explanation> worst;
        for (const ThreadId thread : *scope.threads) {
            auto each =
                document.explainer()->explain({scope.range.clippedTo(document.trace().range()), thread});
            if (each && (!worst || each->heldUp > worst->heldUp))
                worst = std::move(each);
        }
        return worst;
    }

    std::string m_path;
    std::optional<std::string> m_task;
    std::optional<std::string> m_at;
    std::optional<std::string> m_from;
    std::optional<std::string> m_to;
    std::optional<std::string> m_budget;
    bool m_json = false;
    TimingArguments m_timing;
    PluginArguments m_plugins;
};

} // namespace

CommandType explainCommand()
{
    return {"explain", "Name the cause of the worst delay", std::make_shared<Explain>()};
}

} // namespace tracefin
