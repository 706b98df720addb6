// What changes the arrangement of lanes: the first choice, and the user's showing, hiding and moving.

#include "model/query/table_query.h"
#include "model/view/finding_lanes.h"

namespace tracefin {
namespace {

/// More lanes than this start compact or folded.
constexpr size_t kMostRoomyLanes = 16;
constexpr size_t kMostChosenThreads = 64;

bool hasContentWithin(const Lane& lane, TimeRange range)
{
    return std::ranges::any_of(lane.layers,
                               [&](const SpanLayer& layer) {
                                   const auto last = layer.spans->before(range.end);
                                   return last && last->end() >= range.start;
                               }) ||
           std::ranges::any_of(lane.counters,
                               [&](const auto& series) { return series->countBefore(range.end) > 0; });
}

/// A loss counts too. It goes by whole blocks, so it may say yes for an event just outside the range.
bool hasEventsWithin(const Document& document, const Lane& lane, TimeRange range)
{
    const Trace& trace = document.trace();
    for (size_t index = 0; index < trace.streams().size(); ++index) {
        const Stream& stream = trace.streams()[index];
        if (lane.cpu && trace.cpuOf(static_cast<StreamId>(index)) != lane.cpu)
            continue;
        if (lane.cpu &&
            std::ranges::any_of(stream.gaps, [&](const Gap& gap) { return gap.range.overlaps(range); }))
            return true;
        for (size_t at = stream.blockFrom(range.start);
             at < stream.blocks.size() && stream.blocks[at].first < range.end; ++at) {
            if (!lane.thread ||
                std::ranges::count(stream.blocks[at].pids(), document.threads()[*lane.thread].pid) > 0)
                return true;
        }
    }
    return false;
}

/// "All but this task" is no reason to show all the others.
bool namesTasks(const Scope& scope, const Document& document)
{
    const size_t all = document.threads().size();
    return scope.threads &&
           (scope.threads->size() <= std::min(kMostChosenThreads, all) || scope.threads->size() < all / 2);
}

} // namespace

void Workspace::offerLanes(size_t trace)
{
    const Document& document = *m_traces[trace].document;
    std::vector<LaneKey> fresh;
    size_t cpus = 0;
    for (const Lane& lane : m_lanes[trace]) {
        const LaneKey key{trace, lane.id};
        if (!lane.shownAtFirst || topOf(key) != key || m_offered.contains(key) ||
            (lane.cpu && isEmptyWithin(key, {})))
            continue;
        fresh.push_back(key);
        cpus += lane.cpu.has_value();
    }
    const std::vector<ThreadId> threads = document.threadsShownAtFirst();
    for (const ThreadId thread : threads) {
        const LaneKey key = LaneKey::of(trace, thread);
        if (m_offered.contains(key))
            continue;
        fresh.push_back(key);
        const ThreadGroup* group = m_traces[trace].groups->of(thread);
        if (group && threads.size() > kMostRoomyLanes && group->threads.size() < threads.size())
            arrangement.styles.try_emplace({trace, group->id}, LaneStyle{.folded = true});
    }
    arrangement.isCompact |= cpus > kMostRoomyLanes;
    // What hangs under the CPUs must not push the threads out of sight.
    const auto isUnderCpu = [](const Lane& lane) {
        return lane.cpu && !lane.parent.empty() && lane.shownAtFirst;
    };
    if (const auto under = static_cast<size_t>(std::ranges::count_if(m_lanes[trace], isUnderCpu));
        under >= kMostRoomyLanes && !threads.empty() && !fresh.empty()) {
        for (const Cpu cpu : document.trace().cpus())
            arrangement.styles.try_emplace({trace, cpuLaneId(cpu)}, LaneStyle{.folded = true});
    }
    m_offered.insert(fresh.begin(), fresh.end());
    show(fresh);
}

void Workspace::show(const std::vector<LaneKey>& keys)
{
    // Each lane gets the place of the last one of its group, and equal places keep their order.
    std::vector<LaneKey>& order = arrangement.order;
    std::map<LaneKey, size_t> places;
    std::map<LaneKey, size_t> groupEnds;
    for (const LaneKey& top : order) {
        const size_t place = places.emplace(top, places.size()).first->second;
        groupEnds[headingOf(top).value_or(top)] = place;
    }
    for (const LaneKey& key : keys) {
        const LaneKey top = topOf(key);
        if (!places.contains(top)) {
            const size_t place =
                groupEnds.try_emplace(headingOf(top).value_or(top), places.size()).first->second;
            places[order.emplace_back(top)] = place;
        }
        if (top != key) {
            arrangement.styles[key].shown = true;
            arrangement.styles[top].folded = false;
        }
    }
    std::ranges::stable_sort(order, {}, [&](const LaneKey& top) { return places.at(top); });
}

void Workspace::hide(const std::vector<LaneKey>& keys)
{
    const bool hasFindingGroup = std::ranges::count(keys, kFindingGroupId, &LaneKey::id) > 0;
    if (hasFindingGroup)
        findingLanes.reset();
    const std::vector<LaneKey> members = membersOf(keys);
    const std::set<LaneKey> unwanted(members.begin(), members.end());
    if (findingLanes) {
        FindingLanes rest = *findingLanes;
        std::erase_if(rest.lanes, [&](const LaneKey& key) {
            return unwanted.contains(key) || unwanted.contains(topOf(key));
        });
        if (std::ranges::count(keys, kPathLaneId, &LaneKey::id) > 0)
            rest.path.reset();
        findingLanes = std::make_shared<const FindingLanes>(std::move(rest));
    }
    std::erase_if(arrangement.order, [&](const LaneKey& top) { return unwanted.contains(top); });
    std::erase_if(selectedLanes, [&](const LaneKey& key) { return unwanted.contains(topOf(key)); });
    for (const LaneKey& key : unwanted) {
        if (topOf(key) != key)
            arrangement.styles[key].shown = false;
        else
            m_offered.insert(key);
    }
}

void Workspace::showOnly(const std::vector<LaneKey>& keys)
{
    std::vector<LaneKey> wanted = membersOf(keys);
    findingLanes.reset();
    arrangement.order.clear();
    show(wanted);
    for (const LaneKey& top : arrangement.order) {
        if (const auto heading = headingOf(top); heading && styleOf(*heading).folded)
            arrangement.styles[*heading].folded = false;
    }
    arrangement.isCompact &= arrangement.order.size() > kMostRoomyLanes;
}

void Workspace::move(const LaneKey& key, const std::optional<LaneKey>& before)
{
    const std::vector<LaneKey> moved = membersOf({topOf(key)});
    const std::vector<LaneKey> next = before ? membersOf({topOf(*before)}) : std::vector<LaneKey>();
    if (key.id == kFindingGroupId || (!next.empty() && std::ranges::count(moved, next.front()) > 0))
        return;
    auto& order = arrangement.order;
    std::erase_if(order, [&](const LaneKey& top) { return std::ranges::count(moved, top) > 0; });
    order.insert(next.empty() ? order.end() : std::ranges::find(order, next.front()), moved.begin(),
                 moved.end());
}

void Workspace::pin(const LaneKey& key, bool isPinned)
{
    const std::vector<LaneKey> members = membersOf({key});
    show(members);
    for (const LaneKey& member : members)
        arrangement.styles[topOf(member)].pinned = isPinned;
}

bool Workspace::isEmptyWithin(const LaneKey& top, TimeRange range) const
{
    const std::vector<Lane> family = familyOf(top);
    if (family.empty() ||
        std::ranges::any_of(family, [&](const Lane& lane) { return hasContentWithin(lane, range); }))
        return false;
    // A thread that has states shows all that it does in them.
    const Lane& lane = family.front();
    return !lane.hasTicks || (lane.thread && !lane.layers.empty()) ||
           !hasEventsWithin(*m_traces[top.trace].document, lane, range);
}

void Workspace::showGroup(const LaneKey& heading, TimeRange range)
{
    const ThreadGroup* group = m_traces[heading.trace].groups->find(heading.id);
    std::vector<LaneKey> active;
    for (const ThreadId thread : group ? group->threads : std::vector<ThreadId>()) {
        if (const LaneKey key = LaneKey::of(heading.trace, thread); !isEmptyWithin(key, range))
            active.push_back(key);
    }
    auto& order = arrangement.order;
    std::erase_if(order, [&](const LaneKey& top) { return headingOf(top) == heading; });
    order.insert(order.begin(), active.begin(), active.end());
    arrangement.styles[heading].folded = false;
}

void Workspace::hideEmpty()
{
    const TimeRange range = selectedRange.value_or(arrangement.zoom);
    std::erase_if(arrangement.order, [&](const LaneKey& top) {
        return isEmptyWithin(top, range.shifted(-m_traces[top.trace].offset));
    });
}

void Workspace::foldAll(bool isFolded)
{
    for (auto& [key, style] : arrangement.styles)
        style.folded = false;
    for (const ShownLane& shown : isFolded ? shownLanes() : std::vector<ShownLane>()) {
        if (shown.hasChildren && shown.key.id != kFindingGroupId)
            arrangement.styles[shown.key].folded = true;
    }
}

void Workspace::resetLanes()
{
    arrangement = {arrangement.zoom, arrangement.filter};
    selectedLanes.clear();
    m_offered.clear();
    for (size_t trace = 0; trace < m_traces.size(); ++trace)
        offerLanes(trace);
    placeGuests();
}

void Workspace::chooseLanes(const Expression& expression)
{
    for (size_t trace = 0; trace < m_traces.size(); ++trace) {
        const Scope scope = scopeOf(expression, *m_traces[trace].document);
        for (const Lane& lane : m_lanes[trace]) {
            if (lane.cpu && !scope.has(*lane.cpu))
                std::erase(arrangement.order, LaneKey{trace, lane.id});
        }
        std::vector<LaneKey> tasks;
        for (const ThreadId thread :
             namesTasks(scope, *m_traces[trace].document) ? *scope.threads : std::set<ThreadId>()) {
            if (tasks.size() < kMostChosenThreads)
                tasks.push_back(LaneKey::of(trace, thread));
        }
        show(tasks);
    }
    arrangement.isCompact &= arrangement.order.size() > kMostRoomyLanes;
}

void Workspace::showOnlySelected()
{
    if (!selectedLanes.empty())
        return showOnly(selectedRange ? std::vector(selectedLanes) : std::exchange(selectedLanes, {}));
    const Expression filter = parsedFilter().expression();
    const bool onlyExcludes = std::ranges::all_of(
        filter.operands, [](const Expression& term) { return term.kind == Expression::Kind::Not; });
    std::vector<LaneKey> named;
    for (size_t trace = 0; trace < m_traces.size(); ++trace) {
        const Scope scope = scopeOf(filter, *m_traces[trace].document);
        const auto keepsShown = [&](const LaneKey& top) {
            const std::vector<Lane> family = top.trace == trace ? familyOf(top) : std::vector<Lane>();
            return !family.empty() && (!top.thread || scope.has(*top.thread)) &&
                   (!family.front().cpu || scope.has(*family.front().cpu));
        };
        if (onlyExcludes) {
            std::ranges::copy_if(arrangement.order, std::back_inserter(named), keepsShown);
            continue;
        }
        for (const Cpu cpu : scope.cpus.value_or(std::set<Cpu>())) {
            if (const LaneKey key{trace, cpuLaneId(cpu)}; has(key))
                named.push_back(key);
        }
        for (const ThreadId thread :
             namesTasks(scope, *m_traces[trace].document) ? *scope.threads : std::set<ThreadId>())
            named.push_back(LaneKey::of(trace, thread));
    }
    if (!named.empty())
        showOnly(named);
}

} // namespace tracefin
