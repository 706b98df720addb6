#pragma once

#include "model/symbols/recorded_system.h"
#include "model/symbols/symbol_list.h"

#include <elfutils/libdwfl.h>

#include <memory>

namespace tracefin::symbols {

/// A program, a library, a kernel, a module, or the separate debug file of one. Not thread-safe.
///
/// Addresses are the file's own, as readelf prints them. libdw is given no way to look for further files, so
/// it never asks a debuginfod server.
class ElfFile {
public:
    /// Null unless it is a regular file in ELF format.
    static std::unique_ptr<ElfFile> open(const std::string& path);

    const std::string& path() const { return m_path; }
    /// In hexadecimal; empty if it has none.
    std::string buildId() const;
    /// The name and the CRC-32 of its separate debug file.
    std::optional<std::pair<std::string, uint32_t>> debugLink() const;
    /// False for a separate debug file.
    bool hasCode() const { return m_hasCode; }
    bool isStripped() const { return m_isStripped; }

    /// Translates an address of the recorded machine. Empty if the mapping does not fit this file.
    std::optional<uint64_t> addressOf(const Mapping& mapping, uint64_t address) const;
    /// Of its first segment, which need not hold code.
    uint64_t loadAddress() const;
    const SymbolList& functions();
    /// Of a symbol of any type.
    std::optional<uint64_t> addressOf(std::string_view name) const;

    /// Each is null if the file lacks it.
    Dwarf* dwarf() const;
    Dwarf_CFI* exceptionFrames() const;
    Dwarf_CFI* debugFrames() const;

private:
    std::optional<GElf_Shdr> section(std::string_view name) const;
    std::optional<uint64_t> addressInModule(uint64_t offset) const;

    std::string m_path;
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> m_session{nullptr, dwfl_end};
    Dwfl_Module* m_module = nullptr;
    Elf* m_elf = nullptr;
    /// libdw moves the file to a place of its own choosing.
    GElf_Addr m_bias = 0;
    GElf_Ehdr m_header{};
    std::vector<GElf_Phdr> m_segments;
    bool m_hasCode = false;
    bool m_isStripped = false;
    std::optional<SymbolList> m_functions;
};

} // namespace tracefin::symbols
