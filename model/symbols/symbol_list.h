#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tracefin::symbols {

struct Symbol {
    uint64_t start = 0;
    uint64_t end = 0;
    std::string_view name;
};

/// Functions by address. It does not own their names.
class SymbolList {
public:
    SymbolList() = default;
    /// Of several that start at one address, the last counts.
    explicit SymbolList(std::vector<Symbol> symbols) : m_symbols(std::move(symbols))
    {
        std::ranges::stable_sort(m_symbols, {}, &Symbol::start);
    }

    const std::vector<Symbol>& all() const { return m_symbols; }
    /// Null between functions: in a stripped library, the nearest name is nearly always the wrong one.
    const Symbol* find(uint64_t address) const
    {
        const auto next = std::ranges::upper_bound(m_symbols, address, {}, &Symbol::start);
        return next != m_symbols.begin() && address < next[-1].end ? &next[-1] : nullptr;
    }

private:
    std::vector<Symbol> m_symbols;
};

} // namespace tracefin::symbols
