// The lanes that an arrangement gives, in their order and groups.

#include "model/base/text.h"
#include "model/view/finding_lanes.h"
#include "model/view/group_lane.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

constexpr const char* kCpusGroupId = "cpus";
/// Fewer CPUs than this need no heading.
constexpr size_t kFewestGroupedCpus = 5;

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

} // namespace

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
