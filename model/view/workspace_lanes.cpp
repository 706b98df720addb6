// Which lanes a workspace shows, and in which order and groups.

#include "model/base/text.h"
#include "model/query/table_query.h"
#include "model/view/finding_lanes.h"
#include "model/view/group_lane.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

constexpr const char* kCpusGroupId = "cpus";
/// Fewer CPUs than this need no heading, and more than kMostRoomyLanes lanes start compact or folded.
constexpr size_t kFewestGroupedCpus = 5;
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

/// Lanes of one title tell the same from different events, as named and raw system calls do.
void keepFullestOfEachTitle(std::vector<Lane>& family)
{
    const auto spansIn = [](const Lane& lane) {
        size_t count = 0;
        for (const SpanLayer& layer : lane.layers)
            count += layer.spans->size();
        return count;
    };
    for (auto lane = family.begin(); lane != family.end(); ++lane) {
        for (auto other = family.begin(); other != lane && !lane->layers.empty(); ++other) {
            if (other->title == lane->title && other->shownAtFirst && other->parent == lane->parent)
                (spansIn(*lane) > spansIn(*other) ? other : lane)->shownAtFirst = false;
        }
    }
}

void mergeSharedCounters(std::vector<ShownLane>& shown)
{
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

bool Workspace::has(const LaneKey& key) const
{
    return key.thread || m_laneIndex[key.trace].contains(key.id);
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
    if (top.thread) {
        std::vector<Lane> family = m_traces[top.trace].document->threadLanes(*top.thread);
        keepFullestOfEachTitle(family);
        return family;
    }
    const auto found = m_laneIndex[top.trace].find(top.id);
    if (found == m_laneIndex[top.trace].end())
        return {};
    const auto first = m_lanes[top.trace].begin() + static_cast<ptrdiff_t>(found->second);
    return {first, std::find_if(first + 1, m_lanes[top.trace].end(),
                                [&](const Lane& lane) { return lane.parent != top.id; })};
}

std::optional<LaneKey> Workspace::headingOf(const LaneKey& top) const
{
    if (const ThreadGroup* group = top.thread ? m_traces[top.trace].groups->of(*top.thread) : nullptr)
        return LaneKey{top.trace, group->id};
    const auto found = m_laneIndex[top.trace].find(top.id);
    if (!top.thread && found != m_laneIndex[top.trace].end() && m_lanes[top.trace][found->second].cpu)
        return LaneKey{top.trace, kCpusGroupId};
    return std::nullopt;
}

void Workspace::forEachRun(
    const std::vector<LaneKey>& tops,
    const std::function<void(std::optional<LaneKey>, std::span<const LaneKey>)>& visit) const
{
    for (auto first = tops.begin(); first != tops.end();) {
        const auto heading = headingOf(*first);
        const auto end = std::find_if(first + 1, tops.end(),
                                      [&](const LaneKey& key) { return headingOf(key) != heading; });
        const std::span run(first, end);
        visit(run.size() >= (first->thread ? 2 : kFewestGroupedCpus) ? heading : std::nullopt, run);
        first = end;
    }
}

LaneStyle Workspace::styleOf(const LaneKey& key) const
{
    const auto found = arrangement.styles.find(key);
    return found == arrangement.styles.end() ? LaneStyle() : found->second;
}

ShownLane Workspace::headingLane(const LaneKey& heading, size_t members) const
{
    ShownLane shown{heading, {heading.id}, styleOf(heading), false, true, true};
    const auto some = [&](size_t all) {
        return members < all ? fmt::format("{} of {}", members, all) : std::to_string(all);
    };
    if (const ThreadGroup* group = m_traces[heading.trace].groups->find(heading.id)) {
        shown.lane.title = group->name + (group->process ? fmt::format(" {}", raw(*group->process)) : "");
        shown.remark = some(group->threads.size()) + (group->process ? " threads" : " tasks");
        if (const auto summary = m_summaries.find(heading); summary != m_summaries.end())
            shown.lane.layers = summary->second;
    } else {
        shown.lane.title =
            fmt::format("CPUs ({})", some(m_traces[heading.trace].document->trace().cpus().size()));
    }
    shown.style.pinned = false;
    return shown;
}

void Workspace::addFamily(const LaneKey& top, bool isOfFinding, std::vector<ShownLane>& shown) const
{
    const size_t head = shown.size();
    std::vector<Lane> family = familyOf(top);
    const auto isOwn = [&](const Lane& lane) {
        return isOfFinding &&
               std::ranges::count(findingLanes->lanes, LaneKey{top.trace, lane.id, top.thread}) > 0;
    };
    const auto meant =
        std::ranges::find_if(family, [&](const Lane& lane) { return lane.id != top.id && isOwn(lane); });
    const std::string meantTitle = meant == family.end() ? "" : meant->title;
    for (Lane& lane : family) {
        const LaneKey key{top.trace, lane.id, top.thread};
        LaneStyle style = styleOf(key);
        const bool isChild = key != top;
        const bool isMeant = isOwn(lane);
        if (isChild && !isMeant && !style.shown.value_or(lane.shownAtFirst && lane.title != meantTitle))
            continue;
        if (isChild && arrangement.isCompact && !isOfFinding && !shown[head].style.pinned)
            break;
        if (isChild) {
            shown[head].hasChildren = true;
            style.pinned = shown[head].style.pinned;
        }
        if (!isChild || !shown[head].style.folded || isMeant)
            shown.push_back({.key = key,
                             .lane = std::move(lane),
                             .style = style,
                             .isChild = isChild,
                             .isOfFinding = isOfFinding});
    }
}

std::vector<ShownLane> Workspace::shownLanes() const
{
    std::vector<ShownLane> shown;
    std::set<LaneKey> placed;
    for (const LaneKey& top : arrangement.order) {
        if (styleOf(top).pinned && placed.insert(top).second)
            addFamily(top, false, shown);
    }
    if (findingLanes) {
        const auto addOwn = [&](const Lane& lane) -> ShownLane& {
            const LaneKey key{findingLanes->trace, lane.id};
            return shown.emplace_back(
                ShownLane{.key = key, .lane = lane, .style = styleOf(key), .isOfFinding = true});
        };
        ShownLane& heading = addOwn({kFindingGroupId, findingLanes->title});
        heading.isHeading = heading.hasChildren = true;
        const bool isFolded = heading.style.folded;
        if (findingLanes->path && !isFolded)
            addOwn(*findingLanes->path);
        for (const LaneKey& key : findingLanes->lanes) {
            if (!isFolded && placed.insert(topOf(key)).second)
                addFamily(topOf(key), true, shown);
        }
    }
    std::vector<LaneKey> rest = arrangement.order;
    std::erase_if(rest, [&](const LaneKey& top) { return placed.contains(top); });
    forEachRun(rest, [&](const std::optional<LaneKey>& heading, std::span<const LaneKey> run) {
        if (heading && shown.emplace_back(headingLane(*heading, run.size())).style.folded)
            return;
        const size_t first = shown.size();
        for (const LaneKey& top : run)
            addFamily(top, false, shown);
        for (ShownLane& member : std::span(shown).subspan(first))
            member.isInGroup = heading.has_value();
    });
    mergeSharedCounters(shown);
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

std::vector<LaneKey> Workspace::hiddenLanes() const
{
    std::set<LaneKey> hidden = m_offered;
    for (const LaneKey& top : arrangement.order)
        hidden.erase(top);
    return {hidden.begin(), hidden.end()};
}

std::vector<LaneKey> Workspace::membersOf(const std::vector<LaneKey>& keys) const
{
    std::vector<LaneKey> members;
    for (const LaneKey& key : keys) {
        if (key.id == kFindingGroupId && findingLanes)
            members.insert(members.end(), findingLanes->lanes.begin(), findingLanes->lanes.end());
        else if (key.id == kCpusGroupId || m_traces[key.trace].groups->find(key.id))
            std::ranges::copy_if(arrangement.order, std::back_inserter(members),
                                 [&](const LaneKey& top) { return headingOf(top) == key; });
        else if (key.id != kPathLaneId)
            members.push_back(key);
    }
    return members;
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
    const Expression filter = Filter::parse(arrangement.filter).value_or(Filter()).expression();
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

bool Workspace::lacksSummaries() const
{
    bool lacks = false;
    forEachRun(arrangement.order, [&](const std::optional<LaneKey>& heading, std::span<const LaneKey> run) {
        lacks |= heading && run.front().thread && !m_summaries.contains(*heading);
    });
    return lacks;
}

void Workspace::summariseGroups(const Progress& progress)
{
    forEachRun(arrangement.order, [&](const std::optional<LaneKey>& heading, std::span<const LaneKey> run) {
        if (!heading || !run.front().thread || m_summaries.contains(*heading))
            return;
        const OpenTrace& trace = m_traces[heading->trace];
        m_summaries[*heading] = summaryLayers(*trace.document, *trace.groups->find(heading->id), progress);
    });
}

} // namespace tracefin
