#include "model/results/table.h"

namespace tracefin {

Column::Role Column::usualRole(std::string_view name, Kind kind)
{
    static const std::map<std::string_view, Role> roles{
        {"ts_ns", Role::Time}, {"duration_ns", Role::Duration},
        {"pid", Role::Pid},    {"cpu", Role::Cpu},
        {"comm", Role::Key},   {"name", Role::Key},
        {"device", Role::Key}};
    const auto found = roles.find(name);
    return found != roles.end()                              ? found->second
           : kind == Count || kind == Real || kind == Length ? Role::Measure
                                                             : Role::None;
}

} // namespace tracefin
