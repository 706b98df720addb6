#pragma once

#include <array>
#include <string>

namespace tracefin {

/// Where the user says that the recorded machine's files are. Each path may be empty.
struct SymbolSources {
    /// A copy of its root file system, or any folder with its programs, debug files and kallsyms.
    std::string sysroot;
    std::string kallsyms;
    std::string vmlinux;

    bool operator==(const SymbolSources&) const = default;
};

/// By the names of their flags.
constexpr std::array<std::pair<const char*, std::string SymbolSources::*>, 3> kSymbolSources{
    {{"sysroot", &SymbolSources::sysroot},
     {"kallsyms", &SymbolSources::kallsyms},
     {"vmlinux", &SymbolSources::vmlinux}}};

} // namespace tracefin
