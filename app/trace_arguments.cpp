#include "app/trace_arguments.h"

#include "app/console.h"
#include "model/load/chunk_selection.h"
#include "model/query/vocabulary.h"

#include <fmt/format.h>

namespace tracefin {
namespace {

/// Keeps an error about a huge argument on one screen.
std::string abridged(const std::string& argument)
{
    constexpr size_t kShown = 200;
    return argument.size() > kShown ? argument.substr(0, kShown) + "…" : argument;
}

Filter parsed(const std::string& flag, const std::string& text)
{
    const auto filter = Filter::parse(text);
    if (!filter)
        throw UsageError(fmt::format("{} '{}': at character {}: {}", flag, abridged(text),
                                     filter.error().position + 1, filter.error().message));
    return *filter;
}

} // namespace

void analyse(Document& document, const std::optional<std::string>& table)
{
    Progress progress;
    const auto known = document.warnings();
    table ? document.analyseFor(*table, progress) : document.analyse(progress);
    for (const std::string& warning : document.warnings()) {
        if (std::ranges::count(known, warning) == 0)
            warn(document.path(), warning);
    }
}

void SelectionArguments::declare(Arguments& arguments)
{
    arguments.repeated("--cpu", "LIST", m_cpus, "Only these CPUs: 0,2-3");
    arguments.repeated("--task,--pid", "NAME|PID", m_tasks,
                       "Only this task's events, and the switches and wake-ups that name it");
    arguments.repeated("--event", "NAME", m_events,
                       "Only this event: sched_switch, sched:sched_switch, irq_*");
    arguments.optional("--from", "TIME", m_from,
                       "Seconds as the trace prints them, or from its start: +1.5ms");
    arguments.optional("--to", "TIME", m_to, "Up to, but without, this time");
    arguments.repeated("--filter", "EXPRESSION", m_filters, "next_prio < 100 && prev_comm ~ \"kworker*\"");
}

Filter SelectionArguments::filter() const
{
    range(Timestamp{});
    Filter all;
    const auto add = [&](const std::string& flag, const std::string& text) {
        std::ranges::move(parsed(flag, text).terms, std::back_inserter(all.terms));
    };
    for (const std::string& cpus : m_cpus) {
        if (const auto alone = Filter::parse(shorthand("cpu", cpus)); !alone)
            throw UsageError(fmt::format("--cpu '{}': {}", abridged(cpus), alone.error().message));
        add("--cpu", shorthand("cpu", cpus));
    }
    for (const std::string& task : m_tasks) {
        // KernelShark takes lists of pids.
        const auto pids =
            task.find(',') == std::string::npos || task.find_first_not_of("0123456789,") != std::string::npos
                ? 0
                : task.size();
        for (size_t at = 0; at < pids; at = std::min(task.find(',', at), pids) + 1)
            add("--task", shorthand("task", task.substr(at, task.find(',', at) - at)));
        if (pids == 0)
            add("--task", shorthand("task", task));
    }
    for (const std::string& event : m_events)
        add("--event", shorthand("event", event));

    // Terms of one --filter may stand alone, unless they would then combine with those of other flags by
    // *or*.
    Filter::Term either{.expression = {.kind = Expression::Kind::Any}};
    for (const std::string& text : m_filters) {
        const Filter one = parsed("--filter", text);
        if (m_filters.size() == 1 && all.terms.empty())
            return one;
        either.text += fmt::format("{}({})", either.text.empty() ? "" : " || ", one.text());
        either.expression.operands.push_back(one.expression());
    }
    if (!m_filters.empty())
        all.terms.push_back(std::move(either));
    // The window and `render` parse this text again, so the limits hold for all the flags together.
    if (const auto whole = Filter::parse(all.text()); !whole)
        throw UsageError("--cpu, --task, --event and --filter together: " + whole.error().message);
    return all;
}

TimeRange SelectionArguments::range(Timestamp traceStart) const
{
    return {m_from ? timeArgument("--from", *m_from, traceStart) : kMinTime,
            m_to ? timeArgument("--to", *m_to, traceStart) : kMaxTime};
}

LoadLimits SelectionArguments::limits(Timestamp traceStart) const
{
    LoadLimits limits{range(traceStart)};
    for (const std::string& list : m_cpus) {
        limits.cpus = limits.cpus.value_or(std::set<Cpu>());
        limits.cpus->merge(parseCpuList(list).value_or(std::set<Cpu>()));
    }
    return limits;
}

Expression SelectionArguments::tableExpression(const Document& document) const
{
    Expression all = filter().expression();
    for (const FilterError& error : unmatchedNames(all, {&document}))
        warn(document.path(), error.message);
    if (m_from || m_to)
        all.operands.push_back(
            {.kind = Expression::Kind::Time, .range = range(document.trace().range().start)});
    return all;
}

Expression SelectionArguments::expression(const Document& document) const
{
    if (const auto checked = checkFields(filter().expression(), {&document}); !checked)
        throw UsageError("--filter: " + checked.error().message);
    return tableExpression(document);
}

Timestamp timeArgument(const std::string& flag, const std::string& text, Timestamp traceStart)
{
    const auto time = parseTime(text, traceStart);
    if (!time)
        throw UsageError(fmt::format(
            "{} '{}': a time is seconds, as in 14802.005293, or counts from the start, as in +1.5ms.", flag,
            text));
    return *time;
}

} // namespace tracefin
