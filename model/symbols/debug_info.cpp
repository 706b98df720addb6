#include "model/symbols/debug_info.h"

#include <dwarf.h>
#include <fmt/core.h>

#include <memory>
#include <optional>
#include <span>

namespace tracefin::symbols {
namespace {

constexpr size_t kMostScopes = 256;

std::string placeText(const char* file, uint64_t line)
{
    return file && line > 0 ? fmt::format("{}:{}", file, line) : "";
}

/// The place that two attributes give. The file is an index into the table of the unit that holds it.
std::string placeOf(Dwarf_Die& die, unsigned fileAttribute, unsigned lineAttribute)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    Dwarf_Word file = 0;
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    if (dwarf_formudata(dwarf_attr_integrate(&die, lineAttribute, &attribute), &line) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(&die, fileAttribute, &attribute), &file) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
        return {};
    return placeText(dwarf_filesrc(files, file, nullptr, nullptr), line);
}

/// The block or the inlined call directly within `scope` that holds the address.
std::optional<Dwarf_Die> innerScope(Dwarf_Die& scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_subprogram && dwarf_haspc(&child, address) > 0)
            return child;
    }
    return std::nullopt;
}

Dwarf_Die declarationOf(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (const unsigned reference : {DW_AT_abstract_origin, DW_AT_specification}) {
        if (Dwarf_Die target; dwarf_formref_die(dwarf_attr(&die, reference, &attribute), &target))
            die = target;
    }
    return die;
}

/// "audio::Mixer::", for a function that has no linkage name to say so.
std::string qualifiersOf(Dwarf_Die& declaration)
{
    Dwarf_Die* scopes = nullptr;
    const int count = dwarf_getscopes_die(&declaration, &scopes);
    const std::unique_ptr<Dwarf_Die, void (*)(void*)> owner(scopes, std::free);
    std::string text;
    for (int index = count - 1; index > 0; --index) {
        const int tag = dwarf_tag(&scopes[index]);
        const char* name = dwarf_diename(&scopes[index]);
        if (name && (tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type))
            text.append(name).append("::");
    }
    return text;
}

} // namespace

DebugInfo::DebugInfo(Dwarf* dwarf)
{
    Dwarf_Die die;
    for (Dwarf_CU* unit = nullptr;
         dwarf && dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;)
        addExtents(die, m_units);
}

void DebugInfo::addExtents(Dwarf_Die die, Extents& extents)
{
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
        // The linker leaves what it has discarded at address 0.
        if (start > 0 && start < end)
            extents.try_emplace(start, Extent{end, die});
    }
}

Dwarf_Die* DebugInfo::dieAt(Extents& extents, uint64_t address)
{
    const auto next = extents.upper_bound(address);
    return next != extents.begin() && address < std::prev(next)->second.end ? &std::prev(next)->second.die
                                                                            : nullptr;
}

DebugInfo::Extents& DebugInfo::functionsOf(Dwarf_Die& unit)
{
    const auto [entry, isNew] = m_functions.try_emplace(unit.addr);
    const auto add = [](Dwarf_Die* function, void* extents) -> int {
        addExtents(*function, *static_cast<Extents*>(extents));
        return DWARF_CB_OK;
    };
    if (isNew)
        dwarf_getfuncs(&unit, add, &entry->second, 0);
    return entry->second;
}

const std::string& DebugInfo::nameOf(Dwarf_Die& function)
{
    Dwarf_Die declaration = declarationOf(function);
    const auto [entry, isNew] = m_names.try_emplace(declaration.addr);
    if (!isNew)
        return entry->second;
    Dwarf_Attribute attribute;
    Dwarf_Die unit;
    const int language = dwarf_srclang(dwarf_diecu(&function, &unit, nullptr, nullptr));
    const bool isC = language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
    if (const char* linkage =
            dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute)))
        entry->second = demangled(linkage);
    else if (const char* name = dwarf_diename(&function))
        entry->second = (isC ? "" : qualifiersOf(declaration)) + name;
    return entry->second;
}

Signature DebugInfo::signatureAt(uint64_t address)
{
    Dwarf_Die* const unit = dieAt(m_units, address);
    Dwarf_Die* const function = unit ? dieAt(functionsOf(*unit), address) : nullptr;
    if (!function)
        return {};
    Signature signature{placeOf(*function, DW_AT_decl_file, DW_AT_decl_line)};
    Dwarf_Attribute attribute;
    if (const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
        folder && !signature.definition.empty() && !signature.definition.starts_with('/'))
        signature.definition = fmt::format("{}/{}", folder, signature.definition);
    Dwarf_Die child;
    for (int end = dwarf_child(function, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter) {
            const char* name = dwarf_diename(&child);
            signature.parameters.emplace_back(name ? name : "");
        }
    }
    return signature;
}

std::vector<StackFrame> DebugInfo::framesAt(uint64_t address)
{
    Dwarf_Die* const unit = dieAt(m_units, address);
    if (!unit)
        return {};
    std::vector<StackFrame> frames(1);
    if (Dwarf_Die* const function = dieAt(functionsOf(*unit), address)) {
        frames[0] = {.function = nameOf(*function),
                     .definition = placeOf(*function, DW_AT_decl_file, DW_AT_decl_line)};
        auto scope = innerScope(*function, address);
        for (size_t depth = 0; scope && depth < kMostScopes; scope = innerScope(*scope, address), ++depth) {
            if (dwarf_tag(&*scope) != DW_TAG_inlined_subroutine || nameOf(*scope).empty())
                continue;
            frames.back().line = placeOf(*scope, DW_AT_call_file, DW_AT_call_line);
            frames.push_back({.function = nameOf(*scope),
                              .definition = placeOf(*scope, DW_AT_decl_file, DW_AT_decl_line)});
        }
    }
    int number = 0;
    if (Dwarf_Line* const line = dwarf_getsrc_die(unit, address); dwarf_lineno(line, &number) == 0)
        frames.back().line = placeText(dwarf_linesrc(line, nullptr, nullptr), static_cast<uint64_t>(number));
    return {frames.rbegin(), frames.rend()};
}

} // namespace tracefin::symbols
