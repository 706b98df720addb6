#pragma once

#include "model/store/block.h"

namespace tracefin {

class BlockBuilder {
public:
    BlockBuilder(const Schema& schema, Arena& columns, Arena& palettes);

    /// Thread-safe. The events' times must not step back. Leaves `position` and `chunk` to the caller.
    /// `typeCounts` gets a number for each type of each block.
    void build(std::span<const Event> events, std::vector<Block>& into,
               std::vector<uint16_t>& typeCounts) const;

private:
    struct Columns;

    static bool fillWithCalls(Columns& columns, std::span<const Event> events);
    template <bool namesTasks>
    size_t fill(Columns& columns, std::span<const Event> events) const;
    Block buildOne(std::span<const Event> events, std::vector<uint16_t>& typeCounts) const;

    Arena& m_columns;
    Arena& m_palettes;
    /// By type: the field that holds the named pid.
    std::vector<const Field*> m_namingFields;
    bool m_hasNamingTypes = false;
};

} // namespace tracefin
