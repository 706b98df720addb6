#pragma once

#include "model/base/number_map.h"
#include "model/calls/calls.h"

namespace tracefin::calls {

/// Adds to Calls::stacks, each stack once.
class StackPool {
public:
    explicit StackPool(Calls& calls) : m_stacks(calls.stacks) {}

    /// A line belongs to one function, and only the innermost frame needs it.
    uint32_t push(uint32_t caller, FunctionId function, uint32_t line = 0)
    {
        return m_ids.get(NumberMap::pair(caller, line != 0 ? ~line : raw(function)), [&] {
            m_stacks.push_back({caller, function, line});
            return static_cast<uint32_t>(m_stacks.size() - 1);
        });
    }
    /// Puts all of `callees` on top of `caller`.
    uint32_t pushAll(uint32_t caller, uint32_t callees)
    {
        if (callees == 0)
            return caller;
        return m_joined.get(NumberMap::pair(caller, callees), [&] {
            const Stack top = m_stacks[callees];
            return push(pushAll(caller, top.caller), top.function, top.line);
        });
    }

private:
    std::vector<Stack>& m_stacks;
    NumberMap m_ids;
    NumberMap m_joined;
};

} // namespace tracefin::calls
