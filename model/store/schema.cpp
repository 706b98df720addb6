#include "model/store/schema.h"

#include "model/base/text.h"

namespace tracefin {

EventType::EventType(TypeId id, std::string system, std::string name, FieldSource fields)
    : m_id(id), m_system(std::move(system)), m_name(std::move(name)), m_source(std::move(fields))
{
}

bool EventType::matches(std::string_view pattern) const
{
    // Each rule asks this of each of a kernel's thousands of types, and most differ in the first letter.
    if (const char first = pattern.empty() ? '*' : pattern.front();
        isWordCharacter(first) && !m_name.starts_with(first) && !m_system.empty() &&
        !m_system.starts_with(first))
        return false;
    const size_t separator = pattern.find_first_of(":/");
    if (matchesGlob(std::string(pattern), m_name) || pattern == m_system)
        return true;
    // Text traces do not say which system an event belongs to, but most names start with it.
    const std::string system(pattern.substr(0, separator));
    const std::string name(pattern.substr(separator + 1));
    if (separator == std::string_view::npos || !matchesGlob(name, m_name))
        return false;
    return m_system.empty() ? name != "*" || matchesGlob(system + "*", m_name)
                            : matchesGlob(system, m_system);
}

const std::vector<Field>& EventType::fields() const
{
    std::call_once(m_parsed, [this] { m_fields = m_source(); });
    return m_fields;
}

const Field* EventType::find(std::string_view name) const
{
    const auto found = std::ranges::find(fields(), name, &Field::name);
    return found == fields().end() ? nullptr : &*found;
}

const Field& EventType::field(std::string_view name) const
{
    static const Field absent;
    const Field* found = find(name);
    return found ? *found : absent;
}

void Schema::add(TypeId id, std::string system, std::string name, EventType::FieldSource fields)
{
    if (has(id) || id == kGapType)
        return;
    m_byId.resize(std::max(m_byId.size(), slot(id) + 1));
    m_byId[slot(id)] = std::make_unique<EventType>(id, std::move(system), std::move(name), std::move(fields));
    m_types.push_back(m_byId[slot(id)].get());
}

const EventType& Schema::operator[](TypeId id) const
{
    static const EventType unknown(kGapType, "", "unknown", [] { return std::vector<Field>(); });
    return has(id) ? *m_byId[slot(id)] : unknown;
}

const EventType* Schema::find(std::string_view name) const
{
    const auto found = std::ranges::find(m_types, name, &EventType::name);
    return found == m_types.end() ? nullptr : *found;
}

} // namespace tracefin
