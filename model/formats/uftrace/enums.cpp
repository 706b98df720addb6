#include "model/formats/uftrace/enums.h"

#include "model/base/text.h"

#include <fmt/core.h>

namespace tracefin::uftrace {

void Enums::add(std::string_view definitions)
{
    while (!definitions.empty()) {
        std::string_view list = takeUntil(definitions, '}');
        Members members;
        const std::string type(trimmed(after(takeUntil(list, '{'), "enum ")));
        for (uint64_t next = 0; !trimmed(list).empty(); ++next) {
            std::string_view value = takeUntil(list, ',');
            const std::string_view name = trimmed(takeUntil(value, '='));
            if (!value.empty())
                next = std::strtoull(std::string(value).c_str(), nullptr, 0);
            members.emplace(static_cast<int64_t>(next), name);
        }
        m_types.try_emplace(type, std::move(members));
    }
}

std::optional<std::string> Enums::describe(const std::string& type, int64_t value) const
{
    const auto found = m_types.find(type);
    if (found == m_types.end())
        return std::nullopt;
    const Members& members = found->second;
    // The upper half of the register means nothing for an enum that is an int.
    for (const int64_t reading : {value, int64_t{static_cast<int32_t>(value)}}) {
        if (const auto [first, end] = members.equal_range(reading); first != end)
            return std::prev(end)->second;
    }
    std::string names;
    for (const auto& [bits, name] : members) {
        if (bits >= 0 && bits <= value && value != 0) {
            names += names.empty() ? name : '|' + name;
            value -= bits;
        }
    }
    if (names.empty())
        return std::to_string(value);
    return value == 0 ? names : fmt::format("{}+{:#x}", names, value);
}

} // namespace tracefin::uftrace
