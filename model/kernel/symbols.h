#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracefin {

/// The kernel's functions, from the text of /proc/kallsyms.
class KernelSymbols {
public:
    struct Symbol {
        uint64_t address = 0;
        std::string_view name;
    };

    explicit KernelSymbols(std::string kallsyms);
    KernelSymbols(const KernelSymbols&) = delete;
    KernelSymbols& operator=(const KernelSymbols&) = delete;

    /// The symbol that holds `address`; its name is empty if there is none.
    Symbol find(uint64_t address) const;
    /// The same, but of several names for an address it takes the one that trace-cmd prints, not the
    /// kernel's.
    Symbol findAsTraceCmd(uint64_t address) const;
    /// 0 if there is none.
    uint64_t addressOf(std::string_view name) const;

private:
    std::string m_text;
    std::vector<Symbol> m_symbols;
};

} // namespace tracefin
