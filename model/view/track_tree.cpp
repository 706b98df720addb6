#include "model/view/track_tree.h"

#include "model/base/text.h"

#include <fmt/core.h>

#include <cstring>

namespace tracefin {
namespace {

bool hasText(const std::string& text, const std::string& wanted)
{
    return strcasestr(text.c_str(), wanted.c_str()) != nullptr;
}

std::vector<TrackNode> laneNodes(const Workspace& workspace, size_t trace, const std::string& search)
{
    std::vector<TrackNode> groups;
    TrackNode* parent = nullptr;
    for (const Lane& lane : workspace.lanesOf(trace)) {
        if (parent && parent->key->id == lane.parent) {
            parent->children.push_back({lane.title, LaneKey{trace, lane.id}});
            continue;
        }
        const std::string& name =
            lane.counters.empty() || lane.parent.empty() ? lane.title : lane.counters.front()->name;
        const std::string heading = lane.group.empty() ? "Other" : lane.group;
        if (!hasText(name, search))
            continue;
        auto group = std::ranges::find(groups, heading, &TrackNode::title);
        if (group == groups.end())
            group = groups.insert(group, {.title = heading, .startsUnfolded = !search.empty() || !lane.cpu});
        parent = &group->children.emplace_back(TrackNode{name, LaneKey{trace, lane.id}});
    }
    // A long list would hide the tasks below it.
    constexpr size_t kMostUnfolded = 12;
    for (TrackNode& group : groups)
        group.startsUnfolded &= !search.empty() || group.children.size() <= kMostUnfolded;
    return groups;
}

void sortTasks(std::vector<TrackNode>& nodes)
{
    std::ranges::sort(nodes, [](const TrackNode& left, const TrackNode& right) {
        return left.running != right.running ? left.running > right.running
                                             : strverscmp(left.title.c_str(), right.title.c_str()) < 0;
    });
}

TrackNode taskNodes(const OpenTrace& open, size_t trace, const std::string& search,
                    const std::vector<ThreadLoad>& loads)
{
    const ThreadTable& threads = open.document->threads();
    std::vector<Duration> running(loads.empty() ? 0 : threads.size());
    for (const ThreadLoad& load : loads)
        running[slot(load.thread)] = load.running;
    TrackNode tasks{.startsUnfolded = true};
    std::map<const ThreadGroup*, size_t> places;
    int64_t count = 0;
    for (const ThreadId id : threads.ids()) {
        const ThreadGroup* group = open.groups->of(id);
        TrackNode node{
            threads[id].label(), LaneKey::of(trace, id), {}, loads.empty() ? 0ns : running[slot(id)]};
        if (search.empty() ? !takesPart(*open.document, id)
                           : threads[id].idleOf ||
                                 !(hasText(node.title, search) || (group && hasText(group->name, search))))
            continue;
        ++count;
        if (group && places.try_emplace(group, tasks.children.size()).second)
            tasks.children.push_back({.title = group->name, .startsUnfolded = !search.empty()});
        TrackNode& parent = group ? tasks.children[places[group]] : tasks;
        parent.running += group ? node.running : 0ns;
        parent.children.push_back(std::move(node));
    }
    for (const auto& [group, place] : places) {
        TrackNode& node = tasks.children[place];
        node.title += fmt::format(" ({})", node.children.size());
        sortTasks(node.children);
    }
    sortTasks(tasks.children);
    tasks.title = fmt::format("Tasks ({})", withCommas(count));
    return tasks;
}

} // namespace

std::vector<LaneKey> TrackNode::lanes() const
{
    std::vector<LaneKey> all;
    if (key)
        return {*key};
    for (const TrackNode& child : children)
        std::ranges::move(child.lanes(), std::back_inserter(all));
    return all;
}

std::vector<TrackNode> trackTree(const Workspace& workspace, size_t trace, const std::string& search,
                                 const std::vector<ThreadLoad>& loads)
{
    std::vector<TrackNode> nodes = laneNodes(workspace, trace, search);
    if (TrackNode tasks = taskNodes(workspace.traces()[trace], trace, search, loads); !tasks.children.empty())
        nodes.push_back(std::move(tasks));
    for (TrackNode& node : nodes) {
        if (workspace.traces().size() > 1)
            node.title = fmt::format("{}: {}", trace + 1, node.title);
    }
    return nodes;
}

} // namespace tracefin
