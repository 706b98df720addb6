#pragma once

#include "model/store/block.h"

namespace tracefin {

class BlockBuilder {
public:
    BlockBuilder(const Schema& schema, Arena& arena);

    /// Thread-safe. The events' times must not step back. Leaves `position` and `chunk` to the caller.
    void build(std::span<const Event> events, std::vector<Block>& into) const;

private:
    struct Columns;

    template <bool namesTasks>
    size_t fill(Columns& columns, std::span<const Event> events) const;
    Block buildOne(std::span<const Event> events) const;

    Arena& m_arena;
    /// By type: the field that holds the named pid.
    std::vector<const Field*> m_namingFields;
    bool m_hasNamingTypes = false;
};

} // namespace tracefin
