#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tracefin {

using JsonMembers = std::vector<std::pair<std::string, std::string>>;

/// The members of a JSON object in their order, each value as compact JSON. Empty if the text is no object.
JsonMembers jsonMembers(std::string_view object);

} // namespace tracefin
