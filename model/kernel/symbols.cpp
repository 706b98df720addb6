#include "model/kernel/symbols.h"

#include "model/base/text.h"

#include <algorithm>
#include <charconv>

namespace tracefin {

KernelSymbols::KernelSymbols(std::string kallsyms) : m_text(std::move(kallsyms))
{
    for (std::string_view rest = m_text; !rest.empty();) {
        std::string_view line = takeUntil(rest, '\n');
        const std::string_view address = takeUntil(line, ' ');
        const std::string_view type = takeUntil(line, ' ');
        Symbol symbol{.name = takeUntil(line, '\t')};
        std::from_chars(address.begin(), address.end(), symbol.address, 16);
        // Absolute symbols are per-CPU offsets, and "$x" marks ARM code. All are 0 if read without privilege.
        if (symbol.address != 0 && type != "A" && type != "a" && !symbol.name.starts_with('$'))
            m_symbols.push_back(symbol);
    }
    // Of several names for one address, the kernel prefers the first it lists. That comes last here.
    std::ranges::reverse(m_symbols);
    std::ranges::stable_sort(m_symbols, {}, &Symbol::address);
}

KernelSymbols::Symbol KernelSymbols::find(uint64_t address) const
{
    const auto next = std::ranges::upper_bound(m_symbols, address, {}, &Symbol::address);
    // Sizes are not recorded, so nothing is known to lie past the last symbol.
    if (next == m_symbols.begin() || (next == m_symbols.end() && next[-1].address != address))
        return {};
    return next[-1];
}

KernelSymbols::Symbol KernelSymbols::findAsTraceCmd(uint64_t address) const
{
    // It stops at the first exact match that a bisection meets.
    for (size_t low = 0, high = m_symbols.size(); low < high;) {
        const size_t middle = (low + high) / 2;
        if (m_symbols[middle].address == address)
            return m_symbols[middle];
        if (m_symbols[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return find(address);
}

uint64_t KernelSymbols::addressOf(std::string_view name) const
{
    const auto found = std::ranges::find(m_symbols, name, &Symbol::name);
    return found == m_symbols.end() ? 0 : found->address;
}

} // namespace tracefin
