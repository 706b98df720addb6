#include "model/calls/flame.h"

#include <fmt/core.h>

namespace tracefin {
namespace {

/// The root first.
std::vector<uint32_t> pathTo(const CallTree& tree, uint32_t node)
{
    std::vector<uint32_t> path{node};
    while (path.back() != 0)
        path.push_back(tree.nodes[path.back()].parent);
    std::ranges::reverse(path);
    return path;
}

double ratio(int64_t part, int64_t whole)
{
    return static_cast<double>(part) / static_cast<double>(std::max<int64_t>(whole, 1));
}

} // namespace

std::vector<Flame::Box> Flame::layOut(double narrowest) const
{
    std::vector<Box> boxes;
    if (!tree || tree->isEmpty())
        return boxes;
    for (const uint32_t node : pathTo(*tree, zoom))
        boxes.push_back({node, static_cast<int>(boxes.size()), 0, 1, node != zoom});

    const auto widthOf = [&](const CallTree::Node& node) {
        return ratio(node.total.in(measure), tree->nodes[zoom].total.in(measure));
    };
    std::vector<const CallTree::Node*> callees;
    for (size_t index = boxes.size() - 1; index < boxes.size(); ++index) {
        const Box caller = boxes[index];
        callees.clear();
        for (const CallTree::Node& callee : tree->children(tree->nodes[caller.node])) {
            if (widthOf(callee) >= narrowest)
                callees.push_back(&callee);
        }
        std::ranges::sort(callees, {}, [&](const CallTree::Node* node) {
            return std::string_view(tree->function(*node).name);
        });
        for (double left = caller.left; const CallTree::Node* callee : callees) {
            boxes.push_back({tree->indexOf(*callee), caller.row + 1, left, widthOf(*callee)});
            left += widthOf(*callee);
        }
    }
    return boxes;
}

std::string Flame::nameOf(uint32_t node) const
{
    if (node != 0)
        return tree->function(tree->nodes[node]).name;
    // A period is described with its event already.
    const bool namesEvent = tree->samples && tree->samples->weight != SampleSet::Weight::Count &&
                            (measure == CallTree::Measure::Count || tree->weighsTime());
    return "all, " + tree->describe(tree->nodes[0].total.in(measure), measure) +
           (namesEvent ? " of " + tree->samples->name : "");
}

double Flame::shareOf(CallTree::Amount amount) const
{
    return ratio(amount.in(measure), tree->nodes[0].total.in(measure));
}

double Flame::growthOf(uint32_t node) const
{
    const int64_t after = tree->nodes[node].total.in(measure);
    const int64_t before = baseline[node].in(measure);
    return ratio(after - before, std::max(after, before));
}

std::string Flame::describe(uint32_t index) const
{
    const CallTree::Node& node = tree->nodes[index];
    std::string text = index == 0 ? "all" : nameOf(index);
    text += fmt::format("\n{}, {:.2f}% of all", tree->describe(node.total.in(measure), measure),
                        100 * shareOf(node.total));
    if (tree->samples && measure == CallTree::Measure::Weight)
        text += ", in " + tree->describe(node.total.count, CallTree::Measure::Count);
    if (index != 0 && !tree->isInverted) {
        text += "\nitself: " + tree->describe(node.self.in(measure), measure);
        if (!tree->samples && measure == CallTree::Measure::Weight)
            text += ", in " + tree->describe(node.self.count, CallTree::Measure::Count);
    }
    if (!baseline.empty()) {
        const int64_t before = baseline[index].in(measure);
        text += before == 0 ? "\nnew"
                            : fmt::format("\nbefore: {} ({:+.1f}%)", tree->describe(before, measure),
                                          100 * ratio(node.total.in(measure)-before, before));
    }
    for (const std::string& place : {tree->function(node).origin, tree->function(node).definition})
        text += index == 0 || place.empty() ? "" : '\n' + place;
    return text;
}

uint32_t samePlace(const CallTree& from, uint32_t node, const CallTree& to)
{
    if (from.calls != to.calls || from.isInverted != to.isInverted)
        return 0;
    uint32_t place = 0;
    const std::vector<uint32_t> path = pathTo(from, node);
    for (const uint32_t step : std::span(path).subspan(1)) {
        const auto callees = to.children(to.nodes[place]);
        const auto same = std::ranges::find(callees, from.nodes[step].function, &CallTree::Node::function);
        if (same == callees.end())
            break;
        place = to.indexOf(*same);
    }
    return place;
}

} // namespace tracefin
