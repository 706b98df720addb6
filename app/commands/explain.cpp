#include "app/console.h"
#include "app/trace_arguments.h"
#include "model/base/text.h"
#include "model/query/summary.h"
#include "model/query/vocabulary.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace tracefin {
namespace {

using Json = nlohmann::ordered_json;

std::string asJson(const Explanation& explanation, const ThreadTable& threads)
{
    const Place& place = explanation.place;
    const auto pidOf = [&](std::optional<ThreadId> thread) {
        return thread ? Json(raw(threads[*thread].pid)) : Json();
    };
    Json culprits = Json::array();
    for (const Culprit& culprit : explanation.culprits) {
        culprits.push_back({{"kind", culprit.kind},
                            {"pid", culprit.kind == "idle" ? Json(0) : pidOf(culprit.thread)},
                            {"name", culprit.name},
                            {"ns", nanos(culprit.time)}});
        if (!culprit.priority.empty())
            culprits.back()["priority"] = culprit.priority;
    }
    const Json json{{"kind", explanation.kind},
                    {"victim", place.thread ? Json{{"pid", pidOf(place.thread)},
                                                   {"comm", threads[*place.thread].nameAt(place.range.end)}}
                                            : Json()},
                    {"cpu", place.cpu ? Json(raw(*place.cpu)) : Json()},
                    {"ts_ns", nanos(place.range.start)},
                    {"duration_ns", nanos(place.range.length())},
                    {"summary", explanation.summary},
                    {"culprits", culprits},
                    {"crosses_loss", explanation.crossesLoss},
                    {"advice", explanation.advice}};
    return printableJson(json.dump(-1, ' ', false, Json::error_handler_t::replace)) + '\n';
}

std::string asText(const Explanation& explanation, const ThreadTable& threads)
{
    std::string text = printable(explanation.summary) + '\n' + (explanation.culprits.empty() ? "" : "\n");
    for (const Culprit& culprit : explanation.culprits) {
        const std::string name = culprit.thread
                                     ? fmt::format("{}-{}", culprit.name, raw(threads[*culprit.thread].pid))
                                     : culprit.name;
        text += fmt::format("{:>12} {:5.1f}%  {:<8} {}{}\n", formatDuration(culprit.time),
                            100 * share(culprit.time, explanation.place.range.length()), culprit.kind,
                            printable(name), culprit.priority.empty() ? "" : " (" + culprit.priority + ')');
    }
    return explanation.advice.empty() ? text : text + '\n' + explanation.advice + '\n';
}

Explanation nothingToExplain(std::string summary)
{
    return {.kind = "none", .place = {{Timestamp{}, Timestamp{}}}, .summary = std::move(summary)};
}

Explanation firstFinding(const Document& document)
{
    const auto findings = document.findings({});
    return findings.empty() ? nothingToExplain(cleanBillOfHealth(document))
                            : explain(document, findings.front());
}

class Explain final : public Command {
public:
    void declare(Arguments& arguments) override
    {
        arguments.required("FILE", "", m_path, kFileHelp);
        arguments.optional("--task", "NAME|PID", m_task,
                           "This task's worst delay, instead of the first finding");
        arguments.optional("--at", "TIME", m_at, "The delay that is going on at this time");
        arguments.optional("--budget", "TIME", m_budget,
                           "Exit with status 3 if the delay is longer, as in 500us");
        arguments.flag("--json", m_json, "Write JSON");
        m_plugins.declare(arguments);
    }

    ExitStatus run() override
    {
        const Duration budget = m_budget ? parseDuration(*m_budget).value_or(-1ns) : Duration::max();
        if (budget < 0ns)
            throw UsageError("--budget '" + *m_budget + "': give a length of time, as in 500us or 2ms.");
        if (m_at)
            timeArgument("--at", *m_at, {});
        const auto document = m_plugins.open(m_path);
        // A guard that cannot see delays must not pass.
        if (!document->explainer() && (m_budget || m_task))
            throw Failure(m_path + ": " + cleanBillOfHealth(*document));

        Explanation explanation = choose(*document);
        const auto isOver = [&](const Explanation& each) {
            return each.kind != "lost_events" && !each.crossesLoss && each.place.range.length() > budget;
        };
        if (m_budget && !m_task && !m_at &&
            (explanation.kind == "none" || explanation.kind == "lost_events")) {
            // No delay stands out, but the longest may still break the budget.
            if (const auto worst = document->explainer()->worstDelay({}); worst && isOver(*worst))
                explanation = *worst;
        }
        print(m_json ? asJson(explanation, document->threads()) : asText(explanation, document->threads()));
        if (!isOver(explanation))
            return Done;
        complain(fmt::format("{}: {} is over the budget of {}.", m_path,
                             formatDuration(explanation.place.range.length()), formatDuration(budget)));
        return OverBudget;
    }

private:
    Explanation choose(Document& document) const
    {
        if ((!m_task && !m_at) || !document.explainer()) {
            analyse(document);
            return firstFinding(document);
        }
        Scope scope;
        if (m_task) {
            const auto threads = document.threads().matching(*m_task);
            if (threads.empty())
                throw Failure(
                    m_path + ": " +
                    unmatchedNames({.kind = Expression::Kind::Task, .literal = *m_task}, {&document})
                        .front()
                        .message);
            scope.threads.emplace(threads.begin(), threads.end());
        }
        if (!m_at)
            return document.explainer()->worstDelay(scope).value_or(
                nothingToExplain(*m_task + " was never delayed, as far as the trace shows."));
        const Timestamp time = timeArgument("--at", *m_at, document.trace().range().start);
        return document.explainer()
            ->delayAt(scope, time)
            .value_or(nothingToExplain(fmt::format("{} was delayed at {} s.",
                                                   m_task ? "No task named " + *m_task : "No task",
                                                   formatSeconds(time))));
    }

    std::string m_path;
    std::optional<std::string> m_task;
    std::optional<std::string> m_at;
    std::optional<std::string> m_budget;
    bool m_json = false;
    PluginArguments m_plugins;
};

} // namespace

CommandType explainCommand()
{
    return {"explain", "Name the cause of the worst delay", std::make_shared<Explain>()};
}

} // namespace tracefin
