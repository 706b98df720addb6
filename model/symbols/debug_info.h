#pragma once

#include "model/symbols/frame.h"
#include "model/symbols/program_recording.h"

#include <elfutils/libdw.h>

#include <map>
#include <vector>

namespace tracefin::symbols {

/// Source lines and inlined functions, from DWARF. Not thread-safe.
///
/// libdw's own search by address needs .debug_aranges, which clang leaves out, and walks a whole unit each
/// time. So units and functions are indexed here, each unit when it is first asked about.
class DebugInfo {
public:
    explicit DebugInfo(Dwarf* dwarf);

    /// Innermost first: the inlined functions, then the one that holds them. Empty if it is not described.
    std::vector<StackFrame> framesAt(uint64_t address);
    /// Of the function that holds the address, with all its parameters.
    Signature signatureAt(uint64_t address);

private:
    struct Extent {
        uint64_t end = 0;
        Dwarf_Die die{};
    };
    /// By start.
    using Extents = std::map<uint64_t, Extent>;

    static void addExtents(Dwarf_Die die, Extents& extents);
    static Dwarf_Die* dieAt(Extents& extents, uint64_t address);
    Extents& functionsOf(Dwarf_Die& unit);
    const std::string& nameOf(Dwarf_Die& function);

    Extents m_units;
    /// These two are by the place of a unit's or a declaration's entry.
    std::map<const void*, Extents> m_functions;
    std::map<const void*, std::string> m_names;
};

} // namespace tracefin::symbols
