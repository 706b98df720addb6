#include "model/calls/calls.h"

namespace tracefin {

Functions::Functions()
{
    add("<unknown>", Function::None);
    add("linux:schedule", Function::OffCpu);
    add("linux:schedule (pre-empted)", Function::OffCpu);
    add("<event>", Function::None);
}

FunctionId Functions::add(std::string name, Function::Kind kind, std::string origin, std::string definition)
{
    const auto id = static_cast<FunctionId>(m_all.size());
    m_namesakes.push_back(m_byName.try_emplace(name, id).first->second);
    const auto nameHash = static_cast<uint32_t>(TextHash()(name));
    m_all.push_back(
        {std::move(name), std::move(origin), kind, m_namesakes.back(), nameHash, std::move(definition)});
    return id;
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
