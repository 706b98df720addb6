#pragma once

#include <string>
#include <string_view>

namespace tracefin::uftrace {

/// A C++ or Rust symbol without parameters and template arguments, spelt as uftrace spells it, because the
/// patterns in a recording were matched against that spelling. Other names come back as they are.
std::string shortName(std::string_view symbol);

} // namespace tracefin::uftrace
