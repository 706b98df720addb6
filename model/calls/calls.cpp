#include "model/calls/calls.h"

namespace tracefin {
namespace {

/// Templates and inline functions are compiled into the program, so their module says nothing.
bool isOfStandardLibrary(const Function& function)
{
    const std::string_view source = function.hasSourceLine() ? function.origin : function.definition;
    if (!source.empty() && function.kind == Function::Own) {
        constexpr std::array kFolders{"/usr/include/", "/include/c++/", "/lib/gcc/",   "/lib/clang/",
                                      "/rustc/",       "/.cargo/",      "/lib/python3"};
        return std::ranges::any_of(kFolders,
                                   [&](const char* folder) { return source.find(folder) != source.npos; });
    }
    constexpr std::array kPrefixes{
        "std::",        "<std::",          "__gnu_cxx::", "__cxxabiv1::", "__gthread_",
        "operator new", "operator delete", "__libc_",     "_dl_"};
    return function.kind <= Function::Library && std::ranges::any_of(kPrefixes, [&](const char* prefix) {
               return function.name.starts_with(prefix);
           });
}

} // namespace

Functions::Functions()
{
    add("<unknown>", Function::None);
    add("linux:schedule", Function::OffCpu);
    add("linux:schedule (pre-empted)", Function::OffCpu);
    add("<event>", Function::None);
}

FunctionId Functions::add(Function function)
{
    const auto id = static_cast<FunctionId>(m_all.size());
    function.namesake = m_namesakes.emplace_back(m_byName.try_emplace(function.name, id).first->second);
    function.nameHash = static_cast<uint32_t>(TextHash()(function.name));
    function.isSystem |= isOfStandardLibrary(function);
    m_hasMine |= function.isMine();
    m_hasOthers |= function.isSystem || function.kind == Function::Kernel;
    m_all.push_back(std::move(function));
    return id;
}

FunctionId Functions::add(std::string name, Function::Kind kind, std::string origin)
{
    return add({.name = std::move(name),
                .origin = std::move(origin),
                .kind = kind,
                .isSystem = kind == Function::Library});
}

Look Functions::lookOf(FunctionId id) const
{
    const Function& function = (*this)[id];
    if (function.kind == Function::OffCpu)
        return {id == FunctionId::Preemption || function.name == "[preempted]" ? Ink::Preempted
                                                                               : Ink::Stopped};
    if (m_hasMine && function.kind == Function::Kernel)
        return {Ink::Muted, function.nameHash | kKernelKey};
    if (m_hasMine && function.isSystem)
        return {Ink::Muted, function.nameHash & ~kKernelKey};
    return {Ink::Keyed, function.nameHash};
}

void Functions::electNamesakes()
{
    for (uint32_t id = 0; id < m_all.size(); ++id) {
        FunctionId& elected = m_byName[m_all[id].name];
        const Function& rival = (*this)[elected];
        if (std::tie(m_all[id].origin, m_all[id].kind) < std::tie(rival.origin, rival.kind))
            elected = FunctionId{id};
    }
    for (size_t id = 0; id < m_all.size(); ++id)
        m_namesakes[id] = m_all[id].namesake = m_byName[m_all[id].name];
}

FunctionId Functions::named(std::string_view name, Function::Kind kind)
{
    const auto known = find(name);
    return known ? *known : add(std::string(name), kind);
}

std::optional<FunctionId> Functions::find(std::string_view name) const
{
    const auto found = m_byName.find(name);
    return found == m_byName.end() ? std::nullopt : std::optional(found->second);
}

size_t ThreadCalls::size() const
{
    size_t total = 0;
    for (const auto& level : levels)
        total += level->size();
    return total;
}

TimeRange ThreadCalls::range() const
{
    if (levels.empty() || levels[0]->empty())
        return {kMinTime, kMinTime};
    return {levels[0]->from(kMinTime)->start, levels[0]->before(kMaxTime)->end() + 1ns};
}

Duration ThreadCalls::timeIn(FunctionId state, TimeRange range) const
{
    Duration total{};
    for (auto each = std::ranges::partition_point(
             annotations, [&](const Annotation& annotation) { return annotation.span.end() <= range.start; });
         each != annotations.end() && each->span.start < range.end; ++each)
        total += each->span.label == raw(state) ? each->span.range().clippedTo(range).length() : 0ns;
    return total;
}

bool Calls::knowsOffCpuTime() const
{
    return std::ranges::any_of(threads, [](const ThreadCalls& thread) {
        return std::ranges::any_of(thread.annotations, [](const Annotation& each) {
            return each.span.label != raw(FunctionId::Event);
        });
    });
}

std::vector<std::string> Calls::sourceNames() const
{
    std::vector<std::string> names(threads.empty() ? 0 : 1, "calls");
    std::ranges::transform(sampleSets, std::back_inserter(names), &SampleSet::name);
    return names;
}

const SampleSet* Calls::samplesOf(size_t source) const
{
    const size_t timed = threads.empty() ? 0 : 1;
    return source >= timed && source - timed < sampleSets.size() ? &sampleSets[source - timed] : nullptr;
}

CallView Calls::view() const
{
    const std::scoped_lock lock(m_mutex);
    return m_view;
}

void Calls::setView(CallView view) const
{
    const std::scoped_lock lock(m_mutex);
    m_view = std::move(view);
}

} // namespace tracefin
