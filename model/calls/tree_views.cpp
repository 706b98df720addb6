#include "model/calls/tree_views.h"

#include <re2/re2.h>

#include <deque>
#include <map>

namespace tracefin {
namespace {

/// Follows one node's own amount up through its callers.
struct Ascent {
    FunctionId function;
    uint32_t at;
    uint32_t from;
};

Relatives::List heaviestFirst(const std::map<FunctionId, CallTree::Amount>& amounts,
                              const Functions& functions)
{
    Relatives::List list(amounts.begin(), amounts.end());
    std::ranges::sort(list, {}, [&](const auto& each) {
        return std::pair(-each.second.weight, std::string_view(functions[each.first].name));
    });
    return list;
}

} // namespace

CallTree inverted(const CallTree& tree, const Progress& progress)
{
    constexpr int64_t kFinestShare = 20'000;
    const CallTree::Amount whole = tree.nodes[0].total;
    const bool isLarge = std::ssize(tree.nodes) > kFinestShare;
    const auto matters = [&](CallTree::Amount amount) {
        return !isLarge || amount.weight > whole.weight / kFinestShare ||
               amount.count > whole.count / kFinestShare;
    };

    std::vector<Ascent> ascents;
    for (uint32_t index = 1; index < tree.nodes.size(); ++index) {
        if (tree.nodes[index].self != CallTree::Amount())
            ascents.push_back({tree.nodes[index].function, index, index});
    }
    CallTree result{tree.calls, tree.samples, {{.self = whole, .total = whole}}, true};
    // For each node that is yet to get its children: the ascents that go on beyond it.
    std::deque<std::span<Ascent>> pending{ascents};
    for (uint32_t parent = 0; !pending.empty(); ++parent, pending.pop_front()) {
        progress.check();
        std::span<Ascent> rest = pending.front();
        std::ranges::sort(rest, {}, &Ascent::function);
        result.nodes[parent].firstChild = static_cast<uint32_t>(result.nodes.size());
        while (!rest.empty()) {
            const FunctionId function = rest.front().function;
            const std::span group(rest.begin(),
                                  std::ranges::upper_bound(rest, function, {}, &Ascent::function));
            rest = rest.subspan(group.size());
            CallTree::Amount amount;
            for (Ascent& ascent : group) {
                amount += tree.nodes[ascent.from].self;
                ascent.at = tree.nodes[ascent.at].parent;
                ascent.function = tree.nodes[ascent.at].function;
            }
            if (parent != 0 && !matters(amount))
                continue;
            pending.emplace_back(group.begin(), std::ranges::partition(group, &Ascent::at).begin());
            result.nodes.push_back({.function = function, .parent = parent, .self = amount, .total = amount});
            result.nodes[parent].self += {-amount.weight, -amount.count};
            ++result.nodes[parent].childCount;
        }
    }
    return result;
}

std::vector<CallTree::Amount> counterparts(const CallTree& tree, const CallTree& other)
{
    std::vector<CallTree::Amount> amounts(tree.nodes.size());
    std::vector<const CallTree::Node*> twins(tree.nodes.size());
    twins[0] = other.nodes.data();
    for (size_t index = 0; index < twins.size(); ++index) {
        if (!twins[index])
            continue;
        amounts[index] = twins[index]->total;
        std::map<std::string_view, const CallTree::Node*> byName;
        for (const CallTree::Node& child : other.children(*twins[index]))
            byName[other.function(child).name] = &child;
        for (const CallTree::Node& child : tree.children(tree.nodes[index]))
            twins[tree.indexOf(child)] = byName[tree.function(child).name];
    }
    return amounts;
}

FunctionMatches search(const CallTree& tree, const std::string& text)
{
    FunctionMatches matches;
    if (text.empty() || tree.isEmpty())
        return matches;
    RE2::Options options(RE2::Quiet);
    options.set_case_sensitive(false);
    const RE2 literal(RE2::QuoteMeta(text), options);
    const RE2 regex(text, options);
    for (uint32_t id = 0; id < tree.calls->functions.size(); ++id) {
        const std::string& name = tree.calls->functions[FunctionId{id}].name;
        matches.functions.push_back(RE2::PartialMatch(name, literal) ||
                                    (regex.ok() && RE2::PartialMatch(name, regex)));
    }
    std::vector<bool> isCovered(tree.nodes.size());
    for (size_t index = 1; index < tree.nodes.size(); ++index) {
        const CallTree::Node& node = tree.nodes[index];
        isCovered[index] = isCovered[node.parent] || matches.functions[slot(node.function)];
        if (isCovered[index] && !isCovered[node.parent])
            matches.amount += node.total;
    }
    return matches;
}

void forEachNode(const CallTree& tree, const std::function<void(const CallTree::Node&, bool)>& visit)
{
    if (tree.isEmpty())
        return;
    std::vector<uint32_t> running(tree.calls->functions.size());
    const auto descend = [&](const auto& self, const CallTree::Node& parent) -> void {
        for (const CallTree::Node& node : tree.children(parent)) {
            visit(node, running[slot(node.function)]++ > 0);
            self(self, node);
            --running[slot(node.function)];
        }
    };
    descend(descend, tree.nodes[0]);
}

Relatives relativesOf(const CallTree& tree, FunctionId function)
{
    std::map<FunctionId, CallTree::Amount> callers;
    std::map<FunctionId, CallTree::Amount> callees;
    forEachNode(tree, [&](const CallTree::Node& node, bool isRecursive) {
        if (node.parent == 0)
            return;
        const CallTree::Amount once = isRecursive ? CallTree::Amount() : node.total;
        const CallTree::Amount amount{once.weight, tree.samples ? once.count : node.self.count};
        const FunctionId caller = tree.nodes[node.parent].function;
        if (node.function == function)
            callers[caller] += amount;
        if (caller == function)
            callees[node.function] += amount;
    });
    return tree.isEmpty() ? Relatives()
                          : Relatives{heaviestFirst(callers, tree.calls->functions),
                                      heaviestFirst(callees, tree.calls->functions)};
}

} // namespace tracefin
