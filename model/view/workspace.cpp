#include "model/view/workspace.h"

#include "model/calls/calls.h"
#include "model/query/table_query.h"
#include "model/rules/rule_plugin.h"

#include <filesystem>

namespace tracefin {
namespace {

constexpr Duration kNarrowestZoom = 4ns;

} // namespace

std::string OpenTrace::name() const
{
    const std::filesystem::path path(document->path());
    return path == "-" ? "standard input"
                       : (path.has_filename() ? path : path.parent_path()).filename().string();
}

void OpenTrace::analyse(Progress& progress)
{
    document->analyse(progress);
    if (const auto calls = document->shared<Calls>(); calls && callView)
        calls->setView(
            {callView->filter, callView->source < calls->sourceNames().size() ? callView->source : 0});
    for (QueryLane& lane : queryLanes) {
        if (!lane.outcome)
            lane.outcome = attempt("The lane " + lane.definition.title + " was left out",
                                   [&] { return lane.definition.laneIn(*document, progress); });
    }
}

std::vector<std::string> Workspace::standardColumns()
{
    return {"#", "CPU", "Time", "Task", "PID", "Flags", "Event", "Info"};
}

std::vector<const Document*> Workspace::documents() const
{
    std::vector<const Document*> all;
    std::ranges::transform(m_traces, std::back_inserter(all),
                           [](const OpenTrace& trace) { return trace.document.get(); });
    return all;
}

void Workspace::add(OpenTrace trace)
{
    if (!trace.groups)
        trace.groups = std::make_shared<const ThreadGroups>(*trace.document);
    // Two buffers may have recorded one event, which would otherwise be listed twice without a reason.
    std::set<std::string_view> instances;
    for (size_t stream = 0; stream < trace.document->trace().streams().size(); ++stream) {
        if (!trace.document->trace().streams()[stream].blocks.empty())
            instances.insert(trace.document->trace().recording().streams[stream].instance);
    }
    if (instances.size() > 1 && std::ranges::count(columns, "Instance") == 0)
        columns.insert(std::ranges::find(columns, "Event"), "Instance");
    m_traces.push_back(std::move(trace));
    refreshLanes();
    placeGuests();
    arrangement.zoom = paddedRange();
}

void Workspace::setOffset(size_t trace, Duration offset)
{
    const TimeRange own = m_traces[trace].document->trace().range();
    m_traces[trace].offset = std::clamp(offset, kMinTime - own.start + 1ns, kMaxTime - own.end - 2ns);
    arrangement.zoom = boundedZoom(arrangement.zoom);
}

void Workspace::refreshLanes()
{
    m_lanes.clear();
    m_laneIndex.assign(m_traces.size(), {});
    m_summaries.clear();
    for (size_t trace = 0; trace < m_traces.size(); ++trace) {
        const Document& document = *m_traces[trace].document;
        auto& lanes = m_lanes.emplace_back(document.lanes());
        for (const QueryLane& each : m_traces[trace].queryLanes) {
            if (each.outcome && *each.outcome)
                lanes.push_back(**each.outcome);
        }
        for (size_t index = 0; index < lanes.size(); ++index)
            m_laneIndex[trace][lanes[index].id] = index;
        offerLanes(trace);
    }
}

void Workspace::defineLane(size_t trace, const sql::LaneDefinition& definition)
{
    auto& lanes = m_traces[trace].queryLanes;
    std::erase_if(lanes, [&](const QueryLane& each) { return each.definition.title == definition.title; });
    lanes.push_back({definition});
}

void Workspace::addRules(const std::string& text)
{
    for (const rules::Rule& rule : rules::parseRules(text, "a rule").rules) {
        for (const OpenTrace& trace : m_traces) {
            std::vector<Plugin> others = trace.document->plugins();
            std::erase_if(others, [&](const Plugin& other) { return other.name == "rule:" + rule.name; });
            trace.document->addPlugin(rules::pluginOf(rule, rules::Strictness::Fields, others));
        }
    }
    std::erase(rules, text);
    rules.push_back(text);
}

std::vector<std::string> Workspace::adoptAnalysed(const std::vector<OpenTrace>& traces)
{
    std::vector<std::string> problems;
    for (size_t trace = 0; trace < traces.size(); ++trace) {
        if (m_traces[trace].callView == traces[trace].callView)
            m_traces[trace].callView.reset();
        for (QueryLane& own : m_traces[trace].queryLanes) {
            const auto made =
                std::ranges::find(traces[trace].queryLanes, own.definition, &QueryLane::definition);
            if (!own.outcome && made != traces[trace].queryLanes.end() && (own.outcome = made->outcome) &&
                !*own.outcome)
                problems.push_back(own.outcome->error());
        }
    }
    refreshLanes();
    return problems;
}

void Workspace::placeGuests()
{
    for (size_t guest = 0; guest < m_traces.size(); ++guest) {
        for (size_t host = 0; host < m_traces.size(); ++host) {
            const Document& document = *m_traces[host].document;
            const auto& guests = document.trace().recording().pairing.guests;
            const auto found = guests.find(m_traces[guest].document->trace().recording().pairing.traceId);
            if (found == guests.end())
                continue;
            // The reader has already moved the guest's times to the host's clock.
            m_traces[guest].offset = m_traces[host].offset;
            for (const auto& [cpu, pid] : found->second) {
                if (const auto thread = document.threads().find(pid, kMaxTime)) {
                    auto& order = arrangement.order;
                    std::erase(order, LaneKey::of(host, *thread));
                    const auto own = std::ranges::find(order, LaneKey{guest, cpuLaneId(cpu)});
                    order.insert(own == order.end() ? own : own + 1, LaneKey::of(host, *thread));
                }
            }
        }
    }
}

TimeRange Workspace::range() const
{
    TimeRange all{kMaxTime, kMinTime};
    for (const OpenTrace& trace : m_traces) {
        const TimeRange own = trace.document->trace().range().shifted(trace.offset);
        if (trace.document->trace().eventCount() > 0)
            all = {std::min(all.start, own.start), std::max({all.end, own.end, own.start + 1ns})};
    }
    return all.empty() ? TimeRange{Timestamp{}, Timestamp{1s}} : all;
}

TimeRange Workspace::paddedRange() const
{
    const Duration margin = range().length() / 100;
    return {range().start - margin, range().end + margin};
}

TimeRange Workspace::boundedZoom(TimeRange wanted) const
{
    const Duration margin = std::max(range().length() / 50, kNarrowestZoom);
    const TimeRange limits{range().start - margin, range().end + margin};
    const Duration length = std::clamp(wanted.length(), kNarrowestZoom, limits.length());
    const Timestamp start = std::clamp(wanted.start, limits.start, limits.end - length);
    return {start, start + length};
}

Expression Workspace::expression(size_t trace) const
{
    Expression all = parsedFilter().expression();
    if (!selectedRange)
        return all;
    all.operands.push_back(
        {.kind = Expression::Kind::Time, .range = selectedRange->shifted(-m_traces[trace].offset)});
    Expression tasks{.kind = Expression::Kind::Any};
    Expression cpus{.kind = Expression::Kind::Cpus};
    for (const LaneKey& key : selectedLanes) {
        if (key.trace != trace || !has(key))
            continue;
        if (key.thread)
            tasks.operands.push_back(
                {.kind = Expression::Kind::Task,
                 .literal = std::to_string(raw(m_traces[trace].document->threads()[*key.thread].pid))});
        else if (const auto cpu = m_lanes[trace][m_laneIndex[trace].at(key.id)].cpu)
            cpus.cpus.insert(*cpu);
    }
    if (!tasks.operands.empty() || !cpus.cpus.empty())
        all.operands.push_back(tasks.operands.empty() ? cpus : tasks);
    return all;
}

Scope Workspace::scope(size_t trace) const
{
    const Document& document = *m_traces[trace].document;
    return goals.appliedTo(scopeOf(expression(trace), document), document);
}

} // namespace tracefin
