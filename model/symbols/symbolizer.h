#pragma once

// Turns the addresses of a recording into frames.
//
// Each object's files are looked for when its first address is asked about; file_finder.h says which files
// count. What stays without a name is "library+offset", and `missing` then says what the user could supply.

#include "model/kernel/symbols.h"
#include "model/symbols/debug_info.h"
#include "model/symbols/file_finder.h"
#include "model/symbols/missing_symbols.h"
#include "model/symbols/unwind.h"

namespace tracefin::symbols {

/// Not thread-safe.
class Symbolizer {
public:
    /// `kallsyms` is the text of the file that the sources name. `system` must outlive this. Throws Failure
    /// if a source cannot be used.
    Symbolizer(const SymbolSources& sources, std::string kallsyms, const RecordedSystem& system);

    /// Innermost first; more than one where functions are inlined. A return address stands for the call
    /// before it.
    std::vector<StackFrame> framesAt(const Mapping& mapping, uint64_t address, bool isReturn);
    std::optional<UnwindRule> unwindRuleAt(const Mapping& mapping, uint64_t address);
    /// As the recorded boot would have printed it. Empty if the kernel's symbols are not known.
    const std::string& kallsyms();
    /// The objects with the most unnamed addresses first.
    std::vector<MissingSymbols> missing() const;
    /// Whether the kernel's names came from a kallsyms that seems to be of another build.
    bool doubtsKallsyms() const;
    const FileStamps& consultedFiles() const { return m_finder.consulted(); }

private:
    struct Object {
        FoundFiles files;
        std::optional<DebugInfo> debugInfo;
        std::string generatedText;
        SymbolList generated;
        size_t unnamedCount = 0;
    };

    Object& objectOf(const RecordedObject& recorded);
    Object& kernel();
    std::vector<StackFrame> kernelFrames(const Mapping& mapping, uint64_t address, bool isReturn);
    static std::vector<StackFrame> framesIn(Object& object, std::optional<uint64_t> address);

    const RecordedSystem& m_system;
    FileFinder m_finder;
    std::map<RecordedObject, Object> m_objects;
    std::string m_givenKallsyms;
    std::optional<std::string> m_kallsyms;
    std::optional<KernelSymbols> m_kernelSymbols;
    uint64_t m_kernelCodeEnd = 0;
    /// How far the boot moved the kernel from where its vmlinux has it. Empty without a usable vmlinux.
    std::optional<uint64_t> m_kernelShift;
};

} // namespace tracefin::symbols
