#pragma once

#include "model/base/number_map.h"
#include "model/calls/call_tree.h"

namespace tracefin {

/// A CallTree while it grows. Path 0 is the root.
class Paths {
public:
    /// Only as much as it comes to use takes memory.
    explicit Paths(size_t likelyMost = 0);

    uint32_t add(uint32_t parent, FunctionId function, CallTree::Amount amount, Timestamp time)
    {
        const uint32_t index = find(parent, function);
        credit(index, amount, time);
        return index;
    }
    void add(const Paths& other);
    std::vector<CallTree::Node> nodes(const Functions& functions) const;

    // The steps of `add`, for many calls at once: each step asks for the memory that the next one needs.
    void prefetch(uint32_t index) const { __builtin_prefetch(&m_paths[index]); }
    uint32_t find(uint32_t parent, FunctionId function)
    {
        const Path& path = m_paths[parent];
        Four found = path.children & (path.callees == raw(function));
        found |= __builtin_shufflevector(found, found, 2, 3, 0, 1);
        found |= __builtin_shufflevector(found, found, 1, 0, 3, 2);
        const uint32_t index = found[0] != 0 ? found[0] : findElsewhere(parent, function);
        prefetch(index);
        return index;
    }
    void credit(uint32_t index, CallTree::Amount amount, Timestamp time)
    {
        Path& path = m_paths[index];
        path.amount += amount;
        path.first = std::min(path.first, time);
    }

private:
    using Four [[gnu::vector_size(16)]] = uint32_t;

    /// Most have few children. Those are found in the cache line that the caller has just been credited in.
    struct alignas(64) Path {
        uint32_t parent = 0;
        FunctionId function{};
        /// The weight includes that of its children; the count does not.
        CallTree::Amount amount;
        Timestamp first = kMaxTime;
        Four callees{};
        Four children{};
    };

    uint32_t findElsewhere(uint32_t parent, FunctionId function);

    NumberMap m_furtherChildren;
    std::vector<Path> m_paths;
};

} // namespace tracefin
