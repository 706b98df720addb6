#pragma once

#include "model/calls/call_tree.h"
#include "model/calls/number_map.h"

namespace tracefin {

/// A CallTree while it grows. Path 0 is the root.
class Paths {
public:
    struct Path {
        uint32_t parent = 0;
        FunctionId function{};
        /// The weight includes that of its children; the count does not.
        CallTree::Amount amount;
        Timestamp first = kDusk;
    };

    uint32_t add(uint32_t parent, FunctionId function, CallTree::Amount amount, Timestamp time)
    {
        const uint32_t index = find(keyOf(parent, function));
        credit(index, amount, time);
        return index;
    }
    void add(const Paths& other);
    std::vector<CallTree::Node> nodes() const;

    // The steps of `add`, for many calls at once: each step asks for the memory that the next one needs.
    static uint64_t keyOf(uint32_t parent, FunctionId function)
    {
        return NumberMap::pair(parent, raw(function));
    }
    void prefetch(uint64_t key) const { m_indices.prefetch(key); }
    uint32_t find(uint64_t key)
    {
        const uint32_t index = m_indices.get(key, [&] {
            if (m_paths.size() == m_paths.capacity())
                reserveOnHugePages(m_paths, 4 * m_paths.size());
            m_paths.push_back({static_cast<uint32_t>(key >> 32), static_cast<FunctionId>(key)});
            return static_cast<uint32_t>(m_paths.size() - 1);
        });
        __builtin_prefetch(&m_paths[index]);
        return index;
    }
    void credit(uint32_t index, CallTree::Amount amount, Timestamp time)
    {
        Path& path = m_paths[index];
        path.amount += amount;
        path.first = std::min(path.first, time);
    }

private:
    NumberMap m_indices;
    std::vector<Path> m_paths{1};
};

} // namespace tracefin
