#include "model/formats/uftrace/callees.h"

#include "model/formats/uftrace/short_name.h"
#include "model/store/cache_file.h"
#include "model/symbols/frame.h"
#include "model/symbols/lock_functions.h"

#include <fmt/core.h>

namespace tracefin::uftrace {

Callees::Callees(const Info& info)
    : m_argumentRules(info, SpecRules::Side::Arguments), m_resultRules(info, SpecRules::Side::Result)
{
}

const Callee& Callees::operator[](uint64_t number) const
{
    static const Callee none;
    const std::scoped_lock lock(m_mutex);
    return number < m_all.size() ? m_all[number] : none;
}

void Callees::save(CacheWriter& writer, const Processes& processes) const
{
    std::unordered_map<const AddressSpace*, size_t> indices;
    for (const AddressSpace* space : processes.spaces())
        indices.emplace(space, indices.size());
    std::vector<std::pair<size_t, uint64_t>> places;
    const std::scoped_lock lock(m_mutex);
    places.reserve(m_all.size());
    for (const Callee& callee : m_all)
        places.emplace_back(indices.at(callee.space), callee.address);
    writer(places);
}

void Callees::load(CacheReader& reader, const Processes& processes) const
{
    std::vector<std::pair<size_t, uint64_t>> places;
    reader(places);
    const auto spaces = processes.spaces();
    for (const auto& [space, address] : places)
        resolve(*spaces.at(space), address);
}

const Callee& Callees::resolve(const AddressSpace& space, uint64_t address) const
{
    const auto [module, symbol, offset] = space.find(address);
    const std::scoped_lock lock(m_mutex);
    const Callee*& known = m_known[{symbol, address}];
    if (known)
        return *known;

    Callee& callee = m_all.emplace_back(Callee{.number = static_cast<uint32_t>(m_all.size()),
                                               .module = module,
                                               .symbol = symbol,
                                               .space = &space,
                                               .address = address});
    known = &callee;
    callee.name = symbol ? shortName(symbol->name) : fmt::format("<{:x}>", address);
    callee.origin = module ? module->name() : "unknown";
    if (!symbol)
        return callee;
    callee.isLibraryCall = symbol->type == 'P';
    callee.isInSystemLibrary =
        callee.isLibraryCall ? !space.hasInOwnLibrary(symbol->name) : isSystemLibrary(module->path());
    callee.takesLock = callee.isLibraryCall && lockFunctionNamed(callee.name);
    const Module::DebugInfo& debugInfo = module->debugInfo(*symbol);
    callee.parameters = m_argumentRules.parseSpecs(debugInfo.argumentSpecs);
    if (!debugInfo.source.empty())
        callee.origin = debugInfo.source;
    callee.arguments =
        m_argumentRules.specsOf({callee.name, module->name(), callee.isLibraryCall, debugInfo.argumentSpecs});
    callee.result =
        m_resultRules.specsOf({callee.name, module->name(), callee.isLibraryCall, debugInfo.resultSpec});
    return callee;
}

} // namespace tracefin::uftrace
