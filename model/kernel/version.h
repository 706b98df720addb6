#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tracefin {

using KernelVersion = std::array<int64_t, 3>;

/// The numbers of a release such as "6.1.0-rt5". Empty if it does not begin with one.
std::optional<KernelVersion> versionOf(std::string_view release);

} // namespace tracefin
