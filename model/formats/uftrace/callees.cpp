#include "model/formats/uftrace/callees.h"

#include "model/formats/uftrace/short_name.h"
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

const Callee& Callees::resolve(const AddressSpace& space, uint64_t address) const
{
    const auto [module, symbol, offset] = space.find(address);
    const std::scoped_lock lock(m_mutex);
    const Callee*& known = m_known[{symbol, address}];
    if (known)
        return *known;

    Callee& callee = m_all.emplace_back(
        Callee{.number = static_cast<uint32_t>(m_all.size()), .module = module, .symbol = symbol});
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
