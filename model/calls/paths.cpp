#include "model/calls/paths.h"

#include "model/base/huge_pages.h"

#include <numeric>

namespace tracefin {
namespace {

/// There may be a million paths, in no order, so each loop asks for its memory this many turns early.
constexpr size_t kAhead = 16;

} // namespace

Paths::Paths(size_t likelyMost)
{
    constexpr size_t kMostReserved = 1 << 20;
    reserveOnHugePages(m_paths, std::min(likelyMost, kMostReserved) + 1);
    m_paths.emplace_back();
}

uint32_t Paths::findElsewhere(uint32_t parent, FunctionId function)
{
    const auto append = [&] {
        if (m_paths.size() == m_paths.capacity())
            reserveOnHugePages(m_paths, 4 * m_paths.size());
        m_paths.push_back({parent, function});
        return static_cast<uint32_t>(m_paths.size() - 1);
    };
    if (m_paths[parent].children[3] != 0)
        return m_furtherChildren.get(NumberMap::pair(parent, raw(function)), append);
    const uint32_t index = append();
    Path& path = m_paths[parent];
    path.callees = __builtin_shufflevector(Four{raw(function)}, path.callees, 0, 4, 5, 6);
    path.children = __builtin_shufflevector(Four{index}, path.children, 0, 4, 5, 6);
    return index;
}

void Paths::add(const Paths& other)
{
    const std::span theirs(other.m_paths);
    std::vector<uint32_t> ours(theirs.size());
    for (size_t index = 1; index < theirs.size() + kAhead; ++index) {
        if (index + kAhead < theirs.size())
            prefetch(ours[theirs[index + kAhead].parent]);
        if (index < theirs.size())
            ours[index] = find(ours[theirs[index].parent], theirs[index].function);
        if (index > kAhead)
            credit(ours[index - kAhead], theirs[index - kAhead].amount, theirs[index - kAhead].first);
    }
}

std::vector<CallTree::Node> Paths::nodes(const Functions& functions) const
{
    std::vector<uint32_t> starts(m_paths.size() + 2);
    for (size_t index = 1; index < m_paths.size(); ++index)
        ++starts[m_paths[index].parent + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<uint32_t> byParent(m_paths.size() + kAhead);
    for (uint32_t index = 1; index < m_paths.size(); ++index)
        byParent[starts[m_paths[index].parent + 1]++] = index;

    std::vector<CallTree::Node> nodes(1);
    std::vector<uint32_t> origins(1);
    reserveOnHugePages(nodes, m_paths.size());
    const auto childrenOf = [&](size_t node) {
        const uint32_t origin = origins[std::min(node, origins.size() - 1)];
        return std::span(&byParent[starts[origin]], &byParent[starts[origin + 1]]);
    };
    for (uint32_t parent = 0; parent < nodes.size(); ++parent) {
        __builtin_prefetch(childrenOf(parent + 2 * kAhead).data());
        __builtin_prefetch(&m_paths[childrenOf(parent + kAhead).data()[0]]);
        __builtin_prefetch(&m_paths[childrenOf(parent + kAhead).data()[1]]);
        const auto children = childrenOf(parent);
        std::ranges::sort(children, [&](uint32_t left, uint32_t right) {
            const Path& one = m_paths[left];
            const Path& other = m_paths[right];
            return one.first != other.first ? one.first < other.first
                                            : functions[one.function].name < functions[other.function].name;
        });
        nodes[parent].firstChild = static_cast<uint32_t>(nodes.size());
        nodes[parent].childCount = static_cast<uint32_t>(children.size());
        for (const uint32_t child : children) {
            nodes.push_back(
                {.function = m_paths[child].function, .parent = parent, .self = m_paths[child].amount});
            origins.push_back(child);
            __builtin_prefetch(&starts[child]);
            addUp(nodes[parent].self.weight, parent == 0 ? 0 : -m_paths[child].amount.weight);
        }
    }
    for (size_t index = nodes.size(); index-- > 0;) {
        nodes[index].total += nodes[index].self;
        if (index > 0)
            nodes[nodes[index].parent].total += nodes[index].total;
    }
    return nodes;
}

} // namespace tracefin
