#include "model/view/workspace.h"

#include "model/query/table_query.h"
#include "model/view/path_lane.h"

#include <filesystem>

namespace tracefin {
namespace {

constexpr size_t kMostUnfoldedCpus = 16;
constexpr size_t kMostChosenThreads = 64;
constexpr Duration kNarrowestZoom = 4ns;

} // namespace

std::string OpenTrace::name() const
{
    const std::filesystem::path path(document->path());
    return path == "-" ? "standard input"
                       : (path.has_filename() ? path : path.parent_path()).filename().string();
}

void OpenTrace::runLaneQueries(Progress& progress)
{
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
    m_traces.push_back(std::move(trace));
    refreshLanes();
    placeGuests();
    arrangement.zoom = range();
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
    const std::set<LaneKey> shown(arrangement.order.begin(), arrangement.order.end());
    for (size_t trace = 0; trace < m_traces.size(); ++trace) {
        const Document& document = *m_traces[trace].document;
        auto& lanes = m_lanes.emplace_back(document.lanes());
        for (const QueryLane& each : m_traces[trace].queryLanes) {
            if (each.outcome && *each.outcome)
                lanes.push_back(**each.outcome);
        }
        for (size_t index = 0; index < lanes.size(); ++index)
            m_laneIndex[trace][lanes[index].id] = index;
        // A lane is offered once, so that one that the user has hidden stays so.
        const auto offer = [&](const LaneKey& key) {
            const bool isNew = m_offered.insert(key).second && !shown.contains(key);
            if (isNew)
                arrangement.order.push_back(key);
            return isNew;
        };
        const bool hasManyCpus = document.trace().cpus().size() > kMostUnfoldedCpus;
        for (const Lane& lane : lanes) {
            if (const LaneKey key{trace, lane.id};
                lane.shownAtFirst && topOf(key) == key && offer(key) && lane.cpu && hasManyCpus)
                arrangement.styles[key].folded = true;
        }
        for (const ThreadId thread : document.threadsShownAtFirst())
            offer(LaneKey::of(trace, thread));
    }
}

void Workspace::defineLane(size_t trace, const sql::LaneDefinition& definition)
{
    auto& lanes = m_traces[trace].queryLanes;
    std::erase_if(lanes, [&](const QueryLane& each) { return each.definition.title == definition.title; });
    lanes.push_back({definition});
}

std::vector<std::string> Workspace::adoptQueryLanes(const std::vector<OpenTrace>& traces)
{
    std::vector<std::string> problems;
    for (size_t trace = 0; trace < traces.size(); ++trace) {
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
                if (const auto thread = document.threads().find(pid, kMaxTime))
                    show(LaneKey::of(host, *thread), LaneKey{guest, cpuLaneId(cpu)});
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
    Expression all = Filter::parse(arrangement.filter).value_or(Filter()).expression();
    if (selectedRange)
        all.operands.push_back(
            {.kind = Expression::Kind::Time, .range = selectedRange->shifted(-m_traces[trace].offset)});
    return all;
}

Scope Workspace::scope(size_t trace) const
{
    const Document& document = *m_traces[trace].document;
    return goals.appliedTo(scopeOf(expression(trace), document), document);
}

void Workspace::showPath(size_t trace, const Explanation* explanation)
{
    m_path.reset();
    if (!explanation || !explanation->place.thread || explanation->path.empty())
        return;
    m_path = {{trace, kPathLaneId}, pathLane(*explanation, m_traces[trace].document)};
    m_pathPrecedes = LaneKey::of(trace, *explanation->place.thread);
}

LaneKey Workspace::topOf(const LaneKey& key) const
{
    if (key.thread)
        return LaneKey::of(key.trace, *key.thread);
    const auto& index = m_laneIndex[key.trace];
    const auto found = index.find(key.id);
    const std::string parent = found == index.end() ? "" : m_lanes[key.trace][found->second].parent;
    return !parent.empty() && index.contains(parent) ? LaneKey{key.trace, parent} : key;
}

std::vector<Lane> Workspace::familyOf(const LaneKey& top) const
{
    if (top.thread)
        return m_traces[top.trace].document->threadLanes(*top.thread);
    const auto found = m_laneIndex[top.trace].find(top.id);
    if (found == m_laneIndex[top.trace].end())
        return {};
    const auto first = m_lanes[top.trace].begin() + static_cast<ptrdiff_t>(found->second);
    return {first, std::find_if(first + 1, m_lanes[top.trace].end(),
                                [&](const Lane& lane) { return lane.parent != top.id; })};
}

std::vector<ShownLane> Workspace::shownLanes() const
{
    const auto styleOf = [&](const LaneKey& key) {
        const auto found = arrangement.styles.find(key);
        return found == arrangement.styles.end() ? LaneStyle() : found->second;
    };
    std::vector<ShownLane> shown;
    for (const LaneKey& top : arrangement.order) {
        const size_t head = shown.size();
        for (Lane& lane : familyOf(top)) {
            const LaneKey key{top.trace, lane.id, top.thread};
            LaneStyle style = styleOf(key);
            const bool isChild = key != top;
            if (isChild && !style.shown.value_or(lane.shownAtFirst))
                continue;
            if (isChild) {
                shown[head].hasChildren = true;
                style.pinned = shown[head].style.pinned;
            }
            if (!isChild || !shown[head].style.folded)
                shown.push_back({key, std::move(lane), style, isChild});
        }
    }
    for (ShownLane& guest : shown) {
        const auto host = guest.style.sharesWith
                              ? std::ranges::find(shown, *guest.style.sharesWith, &ShownLane::key)
                              : shown.end();
        if (host != shown.end() && !host->style.sharesWith)
            host->lane.counters.insert(host->lane.counters.end(), guest.lane.counters.begin(),
                                       guest.lane.counters.end());
        else
            guest.style.sharesWith.reset();
    }
    std::erase_if(shown, [](const ShownLane& each) { return each.style.sharesWith.has_value(); });
    if (m_path) {
        const auto victim = std::ranges::find(shown, m_pathPrecedes, &ShownLane::key);
        const bool isPinned = victim != shown.end() && victim->style.pinned;
        shown.insert(victim, *m_path)->style.pinned = isPinned;
    }
    std::ranges::stable_partition(shown, [](const ShownLane& each) { return each.style.pinned; });
    return shown;
}

bool Workspace::isShown(const LaneKey& key) const
{
    const LaneKey top = topOf(key);
    if (std::ranges::count(arrangement.order, top) == 0)
        return false;
    const auto style = arrangement.styles.find(key);
    if (top == key || (style != arrangement.styles.end() && style->second.shown))
        return top == key || *style->second.shown;
    return key.thread || m_lanes[key.trace][m_laneIndex[key.trace].at(key.id)].shownAtFirst;
}

void Workspace::show(const LaneKey& key, const std::optional<LaneKey>& after)
{
    const LaneKey top = topOf(key);
    auto& order = arrangement.order;
    if (std::ranges::count(order, top) == 0) {
        const auto place = after ? std::ranges::find(order, topOf(*after)) : order.end();
        order.insert(place == order.end() ? place : place + 1, top);
    }
    if (top != key) {
        arrangement.styles[key].shown = true;
        arrangement.styles[top].folded = false;
    }
}

void Workspace::hide(const LaneKey& key)
{
    if (key.id == kPathLaneId)
        m_path.reset();
    else if (std::erase(arrangement.order, key) == 0)
        arrangement.styles[key].shown = false;
}

void Workspace::move(const LaneKey& key, const std::optional<LaneKey>& before)
{
    const LaneKey top = topOf(key);
    auto& order = arrangement.order;
    if (key.id == kPathLaneId || (before && topOf(*before) == top))
        return;
    std::erase(order, top);
    order.insert(before ? std::ranges::find(order, topOf(*before)) : order.end(), top);
}

std::optional<LaneKey> Workspace::reveal(size_t trace, const Place& place)
{
    std::optional<LaneKey> last;
    const auto add = [&](const LaneKey& key) {
        show(key, last);
        last = key;
    };
    if (place.cpu && m_laneIndex[trace].contains(cpuLaneId(*place.cpu)))
        add({trace, cpuLaneId(*place.cpu)});
    if (place.thread)
        add(LaneKey::of(trace, *place.thread));
    if (m_laneIndex[trace].contains(place.lane))
        add({trace, place.lane});
    return last;
}

void Workspace::chooseLanes(const Expression& expression)
{
    for (size_t trace = 0; trace < m_traces.size(); ++trace) {
        const Scope scope = scopeOf(expression, *m_traces[trace].document);
        for (const Lane& lane : m_lanes[trace]) {
            if (lane.cpu && !scope.has(*lane.cpu))
                std::erase(arrangement.order, LaneKey{trace, lane.id});
        }
        // "All but this task" is no reason to show all the others.
        const bool namesTasks =
            scope.threads && (scope.threads->size() <= kMostChosenThreads ||
                              scope.threads->size() < m_traces[trace].document->threads().size() / 2);
        size_t added = 0;
        for (const ThreadId thread : namesTasks ? *scope.threads : std::set<ThreadId>()) {
            if (added++ < kMostChosenThreads)
                show(LaneKey::of(trace, thread));
        }
    }
}

} // namespace tracefin
