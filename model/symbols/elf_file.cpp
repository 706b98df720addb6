#include "model/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/format.h>

#include <filesystem>

namespace tracefin::symbols {
namespace {

int findNoDebugFile(Dwfl_Module* /*module*/, void** /*data*/, const char* /*name*/, Dwarf_Addr /*base*/,
                    const char* /*file*/, const char* /*link*/, GElf_Word /*crc*/, char** /*found*/)
{
    return -1;
}

constexpr Dwfl_Callbacks kCallbacks{.find_debuginfo = findNoDebugFile,
                                    .section_address = dwfl_offline_section_address};

/// Of several names for one function, the one that programs call it by ranks highest.
auto rankOfAlias(const GElf_Sym& symbol, std::string_view name)
{
    const int binding = GELF_ST_BIND(symbol.st_info);
    return std::tuple(symbol.st_size > 0, binding != STB_WEAK, binding == STB_GLOBAL,
                      -static_cast<int64_t>(std::min(name.find_first_not_of('_'), name.size())), name.size());
}

} // namespace

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path)
{
    // A recording may name a pipe or a device, which must not be opened.
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
        return nullptr;
    auto file = std::make_unique<ElfFile>();
    file->m_path = path;
    file->m_session.reset(dwfl_begin(&kCallbacks));
    file->m_module = dwfl_report_offline(file->m_session.get(), "", path.c_str(), -1);
    if (!file->m_module || dwfl_report_end(file->m_session.get(), nullptr, nullptr) != 0)
        return nullptr;
    file->m_elf = dwfl_module_getelf(file->m_module, &file->m_bias);
    if (!gelf_getehdr(file->m_elf, &file->m_header))
        return nullptr;
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(file->m_elf, index, &segment); ++index) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
            file->m_segments.push_back(segment);
    }
    const auto text = file->section(".text");
    file->m_hasCode = !text || text->sh_type != SHT_NOBITS;
    file->m_isStripped = !file->section(".symtab");
    return file;
}

std::optional<GElf_Shdr> ElfFile::section(std::string_view name) const
{
    size_t names = 0;
    elf_getshdrstrndx(m_elf, &names);
    GElf_Shdr header;
    for (Elf_Scn* each = elf_nextscn(m_elf, nullptr); gelf_getshdr(each, &header);
         each = elf_nextscn(m_elf, each)) {
        if (const char* own = elf_strptr(m_elf, names, header.sh_name); own && own == name)
            return header;
    }
    return std::nullopt;
}

std::string ElfFile::buildId() const
{
    const unsigned char* bytes = nullptr;
    GElf_Addr place = 0;
    const int size = dwfl_module_build_id(m_module, &bytes, &place);
    return size > 0 ? fmt::format("{:02x}", fmt::join(bytes, bytes + size, "")) : "";
}

std::optional<std::pair<std::string, uint32_t>> ElfFile::debugLink() const
{
    GElf_Word crc = 0;
    const char* name = dwelf_elf_gnu_debuglink(m_elf, &crc);
    return name ? std::optional(std::pair(std::string(name), crc)) : std::nullopt;
}

/// The kernel lays out a module's code in the order of its sections, so only the first has a certain place.
std::optional<uint64_t> ElfFile::addressInModule(uint64_t offset) const
{
    GElf_Shdr header;
    for (Elf_Scn* each = elf_nextscn(m_elf, nullptr); gelf_getshdr(each, &header);
         each = elf_nextscn(m_elf, each)) {
        if ((header.sh_flags & SHF_EXECINSTR) == 0)
            continue;
        const auto text = section(".text");
        const bool isInText = text && text->sh_name == header.sh_name && offset < header.sh_size;
        return isInText ? std::optional(header.sh_addr + offset) : std::nullopt;
    }
    return std::nullopt;
}

std::optional<uint64_t> ElfFile::addressOf(const Mapping& mapping, uint64_t address) const
{
    const uint64_t offset = mapping.offsetOf(address);
    if (m_header.e_type == ET_REL)
        return addressInModule(offset);
    for (const GElf_Phdr& segment : m_segments) {
        if (m_hasCode && offset - segment.p_offset < segment.p_filesz)
            return offset - segment.p_offset + segment.p_vaddr;
        // A debug file has lost the offsets, so there the segment is known by the pages that it covers.
        for (const uint64_t page : {4U << 10, 16U << 10, 64U << 10}) {
            const uint64_t start = segment.p_vaddr & -page;
            const uint64_t end = (segment.p_vaddr + segment.p_memsz + page - 1) & -page;
            if (!m_hasCode && end - start == mapping.end - mapping.start)
                return address - mapping.start + start;
        }
    }
    return std::nullopt;
}

uint64_t ElfFile::loadAddress() const
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(m_elf, index, &segment); ++index) {
        if (segment.p_type == PT_LOAD)
            return segment.p_vaddr;
    }
    return 0;
}

const SymbolList& ElfFile::functions()
{
    if (m_functions)
        return *m_functions;
    std::vector<std::pair<decltype(rankOfAlias({}, {})), Symbol>> ranked;
    for (int index = 1, count = dwfl_module_getsymtab(m_module); index < count; ++index) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        GElf_Word sectionIndex = 0;
        Elf* owner = nullptr;
        const char* text =
            dwfl_module_getsym_info(m_module, index, &symbol, &address, &sectionIndex, &owner, nullptr);
        GElf_Shdr home;
        if (!text || !gelf_getshdr(elf_getscn(owner, sectionIndex), &home) ||
            (home.sh_flags & SHF_EXECINSTR) == 0)
            continue;
        const std::string_view versioned = text;
        const std::string_view name = versioned.substr(0, versioned.find('@'));
        // "$x" marks ARM code, and ".L" starts a label within a function.
        if (name.empty() || name.starts_with('$') || name.starts_with(".L") ||
            (symbol.st_size == 0 && GELF_ST_VISIBILITY(symbol.st_other) == STV_HIDDEN))
            continue;
        // On ARM the lowest bit says that it is Thumb code.
        const uint64_t start = (address - m_bias) & ~uint64_t{m_header.e_machine == EM_ARM};
        // Assembly may have no size. It goes on to the next symbol, unless that may have been stripped.
        const bool goesOn = symbol.st_size == 0 && owner == m_elf && !m_isStripped;
        ranked.push_back({rankOfAlias(symbol, name),
                          {start, goesOn ? home.sh_addr + home.sh_size : start + symbol.st_size, name}});
    }
    std::ranges::stable_sort(ranked, {},
                             [](const auto& each) { return std::tie(each.second.start, each.first); });
    std::vector<Symbol> symbols;
    // A label without a size does not end the function that it stands in.
    for (uint64_t sizedUntil = 0; const auto& [rank, symbol] : ranked) {
        const bool hasSize = std::get<0>(rank);
        if (hasSize || symbol.start >= sizedUntil)
            symbols.push_back(symbol);
        sizedUntil = hasSize ? symbol.end : sizedUntil;
    }
    return m_functions.emplace(std::move(symbols));
}

std::optional<uint64_t> ElfFile::addressOf(std::string_view name) const
{
    for (int index = 1, count = dwfl_module_getsymtab(m_module); index < count; ++index) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char* own =
            dwfl_module_getsym_info(m_module, index, &symbol, &address, nullptr, nullptr, nullptr);
        if (own && own == name)
            return symbol.st_value;
    }
    return std::nullopt;
}

Dwarf* ElfFile::dwarf() const
{
    Dwarf_Addr bias = 0;
    return dwfl_module_getdwarf(m_module, &bias);
}

Dwarf_CFI* ElfFile::exceptionFrames() const
{
    Dwarf_Addr bias = 0;
    return m_hasCode ? dwfl_module_eh_cfi(m_module, &bias) : nullptr;
}

Dwarf_CFI* ElfFile::debugFrames() const
{
    Dwarf_Addr bias = 0;
    return dwfl_module_dwarf_cfi(m_module, &bias);
}

} // namespace tracefin::symbols
