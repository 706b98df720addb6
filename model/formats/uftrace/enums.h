#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tracefin::uftrace {

/// The enums whose names a recording knows.
class Enums {
public:
    /// Any number of C definitions: "enum color {RED,GREEN=5};".
    void add(std::string_view definitions);
    /// "GREEN", or as flags: "EXEC|READ+0x40". Empty if the type is not known.
    std::optional<std::string> describe(const std::string& type, int64_t value) const;

private:
    /// Highest value first.
    using Members = std::multimap<int64_t, std::string, std::greater<>>;

    std::map<std::string, Members> m_types;
};

} // namespace tracefin::uftrace
