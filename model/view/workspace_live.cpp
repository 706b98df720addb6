// Carrying a workspace from one snapshot of a live trace to the next.

#include "model/view/finding_lanes.h"

namespace tracefin {
namespace {

std::optional<LaneKey> carried(LaneKey key, const ThreadMap& map)
{
    if (key.thread && !(key.thread = map(*key.thread)))
        return std::nullopt;
    return key;
}

} // namespace

void carry(std::vector<LaneKey>& keys, const ThreadMap& map)
{
    std::set<LaneKey> taken;
    for (const LaneKey& key : std::exchange(keys, {})) {
        if (const auto next = carried(key, map); next && taken.insert(*next).second)
            keys.push_back(*next);
    }
}

void carry(Arrangement& arrangement, const ThreadMap& map)
{
    carry(arrangement.order, map);
    for (auto& [key, style] : std::exchange(arrangement.styles, {})) {
        if (style.sharesWith)
            style.sharesWith = carried(*style.sharesWith, map);
        if (const auto next = carried(key, map))
            arrangement.styles[*next] = style;
    }
}

void Workspace::advance(OpenTrace next, const ThreadMap& map)
{
    carry(arrangement, map);
    carry(selectedLanes, map);
    std::vector<LaneKey> offered(m_offered.begin(), m_offered.end());
    carry(offered, map);
    m_offered = {offered.begin(), offered.end()};
    savedFocus.reset();
    if (findingLanes) {
        // The lane of its path belongs to the old document, so whoever has the explanation adds that again.
        FindingLanes lanes{.title = findingLanes->title, .lanes = findingLanes->lanes};
        carry(lanes.lanes, map);
        findingLanes = std::make_shared<const FindingLanes>(std::move(lanes));
    }
    m_traces.front() = std::move(next);
    refreshLanes();
}

std::set<ThreadId> Workspace::chosenThreads() const
{
    std::vector<LaneKey> keys = selectedLanes;
    std::ranges::copy_if(arrangement.order, std::back_inserter(keys),
                         [&](const LaneKey& key) { return !m_offered.contains(key); });
    for (const auto& [key, style] : arrangement.styles)
        keys.push_back(key);
    if (findingLanes)
        keys.insert(keys.end(), findingLanes->lanes.begin(), findingLanes->lanes.end());
    std::set<ThreadId> threads;
    for (const LaneKey& key : keys) {
        if (key.thread)
            threads.insert(*key.thread);
    }
    return threads;
}

} // namespace tracefin
